import { type Columns, ImportHandler, injectable, upsertRows } from "taskport";
import type { EntityManager } from "typeorm";

interface Row {
  sku: string;
  name: string;
  price: string | null;
}

@injectable()
export class MyImport extends ImportHandler<unknown, Row> {
  readonly biz = { type: 1001, name: "my-import", title: "My import" };
  // readonly source = "shop"; // writes to TASKPORT_SOURCE_SHOP_URL, with TASKPORT_SOURCE_SHOP_TIMEZONE
  readonly columns: Columns<Row> = [
    { key: "sku", title: "SKU", type: "text", required: true, maxLength: 32 },
    { key: "name", title: "Name", type: "text", required: true, maxLength: 64 },
    { key: "price", title: "Price", type: "decimal", precision: 10, scale: 2, min: 0 },
  ];

  /** A row that repeats an earlier row's key is rejected. */
  keyOf(row: Row): string {
    return row.sku;
  }

  save(rows: Row[], tx: EntityManager): Promise<void> {
    return upsertRows(tx, "sample_my_import", rows, ["sku"]);
  }
}
