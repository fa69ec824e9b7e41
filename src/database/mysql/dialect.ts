import type { FieldPacket, PoolConnection } from "mysql2";
import { type EntityManager, QueryFailedError } from "typeorm";
import { StartupError } from "../../errors.js";
import type { TimeZone } from "../../time/time-zone.js";
import { conflictChanges, type Dialect } from "../dialect.js";
import { type Fragment, fragment, rawSql, sqlName } from "../fragment.js";
import { storable } from "../stored-time.js";
import { sortKeyOf } from "./sort-key.js";

const MIGRATION_WAIT_SECONDS = 600;

export function mysqlDialect(name: "mysql" | "mariadb", zone: TimeZone): Dialect {
  return {
    name,
    zone,
    forUpdate: rawSql("FOR UPDATE"),
    skipLocked: rawSql("FOR UPDATE SKIP LOCKED"),
    maxValues: 100_000,
    now: (plusSeconds = 0) => fragment`(UTC_TIMESTAMP(3) + INTERVAL ${Math.round(plusSeconds * 1e6)} MICROSECOND)`,
    forceIndex: (index) => fragment`FORCE INDEX (${sqlName(index)})`,
    onConflict(key, update, add) {
      const changes = conflictChanges(update, add, (column) => fragment`VALUES(${column})`);
      const unchanged = key.slice(0, 1).map((column) => fragment`${sqlName(column)} = ${sqlName(column)}`);
      return fragment`ON DUPLICATE KEY UPDATE ${changes.length ? changes : unchanged}`;
    },
    async sortKeys(manager, query, columns) {
      const fields = await fieldsOf(
        manager,
        fragment`SELECT ${columns.map(sqlName)} FROM (${query}\n) AS probed LIMIT 0`,
        zone,
      );
      return columns.map((column, at) => sortKeyOf(column, fields[at] as FieldPacket, zone));
    },
    whileMigrating,
  };
}

/** TypeORM drops a result's field descriptions, so this asks mysql2 itself. */
async function fieldsOf(manager: EntityManager, { text, values }: Fragment, zone: TimeZone): Promise<FieldPacket[]> {
  const runner = manager.dataSource.createQueryRunner();
  try {
    const connection: PoolConnection = await runner.connect();
    return await new Promise((resolve, reject) =>
      connection.query(text, storable(values, zone), (error, _rows, fields) =>
        error ? reject(new QueryFailedError(text, [], error)) : resolve(fields),
      ),
    );
  } finally {
    await runner.release();
  }
}

/** DDL commits by itself, so the lock is a named one, which the server frees if this process dies. */
async function whileMigrating<T>(manager: EntityManager, work: (manager: EntityManager) => Promise<T>): Promise<T> {
  const lock = "CONCAT('taskport:', SHA1(DATABASE()))";
  const runner = manager.dataSource.createQueryRunner();
  try {
    for (let waited = 0; (await runner.query(`SELECT GET_LOCK(${lock}, 1) AS got`))[0].got !== 1; waited++) {
      if (waited === MIGRATION_WAIT_SECONDS)
        throw new StartupError("Another process has been migrating the database for 10 minutes");
    }
    return await work(runner.manager);
  } finally {
    await runner.query(`DO RELEASE_LOCK(${lock})`).finally(() => runner.release());
  }
}
