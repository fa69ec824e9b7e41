import { mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import { type ColumnType, DataSource, type EntityManager, type QueryRunner } from "typeorm";
import type { BetterSqlite3Driver } from "typeorm/driver/better-sqlite3/BetterSqlite3Driver.js";
import type { Connection, Entity } from "../database.js";
import { sqliteDialect } from "./dialect.js";
import { SqliteRunner } from "./runner.js";
import { SharedConnection } from "./shared-connection.js";

/** TypeORM checks every entity against every database, those written for a MySQL source too. */
const MYSQL_TYPES: ColumnType[] = [
  ...([
    "char",
    "binary",
    "varbinary",
    "tinytext",
    "mediumtext",
    "longtext",
    "tinyblob",
    "mediumblob",
    "longblob",
  ] as const),
  ...(["bit", "bool", "enum", "set", "timestamp", "year", "uuid"] as const),
];

const PRAGMAS = [
  "busy_timeout = 0",
  "journal_mode = WAL",
  // An accepted task must outlive a power cut.
  "synchronous = FULL",
  "cache_size = -32000",
  // At the usual 1,000 pages, every batch of an import would write its index pages twice.
  "wal_autocheckpoint = 8000",
];

export async function connectSqlite(path: string, entities: readonly Entity[]): Promise<Connection> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const dataSource = new DataSource({ type: "better-sqlite3", database: path, entities: [...entities] });
  const driver = dataSource.driver as BetterSqlite3Driver;
  driver.supportedDataTypes.push(...MYSQL_TYPES);
  driver.withLengthColumnTypes.push(...MYSQL_TYPES);
  await createPrivately(path);
  await dataSource.initialize();

  const shared = new SharedConnection(driver.databaseConnection);
  driver.createQueryRunner = (): QueryRunner => new SqliteRunner(driver, shared);
  const createManager = dataSource.createEntityManager.bind(dataSource);
  dataSource.createEntityManager = (runner?: QueryRunner): EntityManager =>
    scopeTransactions(createManager(runner), shared);
  scopeTransactions(dataSource.manager, shared);

  for (const pragma of PRAGMAS) await dataSource.query(`PRAGMA ${pragma}`);
  // A query is over before an abort could be noticed.
  return { dataSource, dialect: sqliteDialect, managerUntil: () => dataSource.manager };
}

/** Never opens a file that exists: closing it would drop the locks of this process's other connections to it. */
async function createPrivately(path: string): Promise<void> {
  try {
    await (await open(path, "wx", 0o600)).close();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

type Work = (manager: EntityManager) => Promise<unknown>;

function scopeTransactions(manager: EntityManager, shared: SharedConnection): EntityManager {
  const transaction = manager.transaction.bind(manager);
  manager.transaction = ((isolationOrWork: unknown, work: Work = isolationOrWork as Work) =>
    transaction((inner) =>
      shared.scope.run(inner.queryRunner as SqliteRunner, work, inner),
    )) as EntityManager["transaction"];
  return manager;
}
