import { lacks, serverUrl } from "./needs.js";
import { createDatabase, type TestDatabase } from "./new-database.js";

export interface DatabaseKind {
  readonly name: "sqlite" | "mysql" | "mariadb";
  create(): Promise<TestDatabase>;
}

/** For `describe.each(DATABASES)("on $name", (kind) => …)`. Servers that are lacking are left out. */
export const DATABASES: readonly DatabaseKind[] = [
  { name: "sqlite", create: async () => ({ url: undefined, drop: async () => {} }) },
  ...(["mysql", "mariadb"] as const)
    .filter((name) => !lacks(name))
    .map((name) => ({ name, create: () => createDatabase(serverUrl(name)) })),
];
