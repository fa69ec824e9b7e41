import { type Columns, ExportHandler, keysetPage, type Page, type PageRequest, type TaskContext, z } from "taskport";
import { orderColumns } from "../../handlers/orders/order.js";
import { DATES, LONG_TEXT, NARROW, type Row, type ShapeTable, SPARSE, WIDE } from "./tables.js";

/** The plainest export that there is: an entity, paged by its id. */
function exportOf(type: number, { name, columns, entity }: ShapeTable): new () => ExportHandler {
  return class extends ExportHandler {
    readonly biz = { type, name: `${name}-export` };
    readonly params = z.object({});
    readonly columns = columns;

    count(ctx: TaskContext): Promise<number> {
      return ctx.db.count(entity);
    }

    page(ctx: TaskContext, page: PageRequest): Promise<Page<Row>> {
      return keysetPage(ctx.db.createQueryBuilder(entity, "t"), page, { id: "ASC" });
    }
  };
}

export const NarrowExport = exportOf(901, NARROW);
export const WideExport = exportOf(902, WIDE);
export const LongTextExport = exportOf(903, LONG_TEXT);
export const DatesExport = exportOf(904, DATES);
export const SparseExport = exportOf(905, SPARSE);

/** Plain SQL, sorted by a column that has no index. */
export class OrdersByAmountExport extends ExportHandler {
  readonly biz = { type: 906, name: "orders-by-amount-export" };
  readonly params = z.object({});
  readonly columns = orderColumns.map(({ field: _, ...column }) => column) as Columns;

  count(ctx: TaskContext): Promise<number> {
    return ctx.sql`SELECT id FROM orders`.count();
  }

  page(ctx: TaskContext, page: PageRequest): Promise<Page<Row>> {
    return keysetPage(ctx.sql`SELECT * FROM orders`, page, { amount: "ASC", id: "ASC" });
  }
}
