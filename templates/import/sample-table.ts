// A stand-in, so that the handler runs at once. Delete this file when the handler writes to your own table.
import { defineBusiness } from "taskport";

export const sampleTable = defineBusiness({
  migrations: [
    {
      name: "my-import/sample-table",
      steps: (schema) => [
        schema.createTable("sample_my_import", {
          columns: { sku: `${schema.key(32)} NOT NULL`, name: "VARCHAR(64) NOT NULL", price: schema.decimal(10, 2) },
          primaryKey: ["sku"],
        }),
      ],
    },
  ],
});
