import { randomBytes } from "node:crypto";
import { createConnection } from "mysql2/promise";
import { lacks, serverUrl } from "./needs.js";

export interface TestDatabase {
  /** For TASKPORT_DATABASE_URL. SQLite has none: it lives in the test's own data folder. */
  readonly url: string | undefined;
  drop(): Promise<void>;
}

export interface DatabaseKind {
  readonly name: "sqlite" | "mysql" | "mariadb";
  create(): Promise<TestDatabase>;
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

/** For `describe.each(DATABASES)("on $name", (kind) => …)`. Servers that are lacking are left out. */
export const DATABASES: readonly DatabaseKind[] = [
  { name: "sqlite", create: async () => ({ url: undefined, drop: async () => {} }) },
  ...(["mysql", "mariadb"] as const)
    .filter((name) => !lacks(name))
    .map((name) => ({ name, create: () => createDatabase(serverUrl(name)) })),
];
