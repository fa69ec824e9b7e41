// Stand-ins, so that the handler runs at once. Delete this file when the handler uses your own tables.
import { defineBusiness } from "taskport";

export const sampleTables = defineBusiness({
  migrations: [
    {
      name: "my-scan/sample-tables",
      steps: (schema) => [
        schema.createTable("sample_my_scan", { columns: { id: schema.id, created_at: `${schema.time} NOT NULL` } }),
        schema.createTable("sample_my_scan_totals", {
          columns: { start_time: `${schema.time} NOT NULL`, events: "INT NOT NULL" },
          primaryKey: ["start_time"],
        }),
      ],
    },
  ],
});
