// Nothing here imports vitest, so that the soak can use it too.
import { randomBytes } from "node:crypto";
import { createConnection } from "mysql2/promise";

export interface TestDatabase {
  /** For TASKPORT_DATABASE_URL. SQLite has none: it lives in the test's own data folder. */
  readonly url: string | undefined;
  drop(): Promise<void>;
}

async function runOn(server: string, sql: string): Promise<void> {
  const connection = await createConnection(server);
  await connection.query(sql).finally(() => connection.end());
}

/** An empty database with a name of its own, on the server at a mysql:// URL. */
export async function createDatabase(server: string): Promise<TestDatabase & { readonly url: string }> {
  const name = `test_${randomBytes(8).toString("hex")}`;
  await runOn(server, `CREATE DATABASE ${name}`);
  return { url: new URL(`/${name}`, server).href, drop: () => runOn(server, `DROP DATABASE IF EXISTS ${name}`) };
}
