import { ImportHandler, upsertRows } from "taskport";
import type { EntityManager } from "typeorm";
import { DATES, LONG_TEXT, NARROW, type Row, type ShapeTable, SPARSE, WIDE } from "./tables.js";

/** The plainest import that there is: it adds the rows to an entity's table. */
function importOf(type: number, { name, columns, entity }: ShapeTable): new () => ImportHandler {
  return class extends ImportHandler {
    readonly biz = { type, name: `${name}-import` };
    readonly columns = columns;

    save(rows: Row[], tx: EntityManager): Promise<void> {
      return upsertRows(tx, entity, rows);
    }
  };
}

export const NarrowImport = importOf(911, NARROW);
export const WideImport = importOf(912, WIDE);
export const LongTextImport = importOf(913, LONG_TEXT);
export const DatesImport = importOf(914, DATES);
export const SparseImport = importOf(915, SPARSE);
