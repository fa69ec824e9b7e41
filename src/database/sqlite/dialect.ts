import { TimeZone } from "../../time/time-zone.js";
import { conflictChanges, type Dialect } from "../dialect.js";
import { fragment, rawSql, sqlName } from "../fragment.js";

const NOTHING = rawSql("");

/** A transaction holds the whole file's write lock, so no row needs one. */
export const sqliteDialect: Dialect = {
  name: "sqlite",
  zone: TimeZone.UTC,
  forUpdate: NOTHING,
  skipLocked: NOTHING,
  maxValues: 32_766,
  now: (plusSeconds = 0) => fragment`strftime('%Y-%m-%d %H:%M:%f', 'now', ${`${plusSeconds} seconds`})`,
  forceIndex: (name) => fragment`INDEXED BY ${sqlName(name)}`,
  onConflict(key, update, add) {
    const changes = conflictChanges(update, add, (column) => fragment`excluded.${column}`);
    return fragment`ON CONFLICT (${key.map(sqlName)}) DO ${changes.length ? fragment`UPDATE SET ${changes}` : rawSql("NOTHING")}`;
  },
  sortKeys: async (_manager, _query, columns) => columns.map((column) => ({ value: sqlName(column), collated: true })),
  whileMigrating: (manager, work) => manager.transaction(work),
};
