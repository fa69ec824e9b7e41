import type { Columns, Page, PageRequest, Query, SqlRow, TaskContext } from "taskport";
import { ExportHandler, injectable, keysetPage } from "taskport";

@injectable()
export class MyExport extends ExportHandler {
  readonly biz = { type: 1001, name: "my-export", title: "My export" };
  // readonly source = "shop"; // reads TASKPORT_SOURCE_SHOP_URL, with TASKPORT_SOURCE_SHOP_TIMEZONE
  // readonly access = "merchant"; // for users too: then add WHERE ${ctx.owns("merchant_id")} to the query
  readonly columns: Columns = [
    { key: "id", title: "ID", type: "integer" },
    { key: "name", title: "Name", type: "text" },
    { key: "price", title: "Price", type: "decimal", scale: 2 },
    { key: "created_at", title: "Created at", type: "datetime" },
  ];

  count(ctx: TaskContext): Promise<number> {
    return matchingRows(ctx).count();
  }

  page(ctx: TaskContext, page: PageRequest): Promise<Page<SqlRow>> {
    return keysetPage(matchingRows(ctx), page, { id: "ASC" });
  }
}

function matchingRows(ctx: TaskContext): Query {
  return ctx.sql`SELECT id, name, price, created_at FROM sample_my_export`;
}
