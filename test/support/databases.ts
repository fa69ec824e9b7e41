import { describe } from "vitest";
import { lacks, serverUrl } from "./needs.js";
import { createDatabase, type TestDatabase } from "./new-database.js";

export interface DatabaseKind {
  readonly name: "sqlite" | "mysql" | "mariadb";
  create(): Promise<TestDatabase>;
}

const SERVERS = (["mysql", "mariadb"] as const).map((name) => ({
  name,
  create: () => createDatabase(serverUrl(name)),
}));

/** For `describe.each(DATABASES)("on $name", (kind) => …)`. Servers that are lacking are left out. */
export const DATABASES: readonly DatabaseKind[] = [
  { name: "sqlite", create: async () => ({ url: undefined, drop: async () => {} }) },
  ...SERVERS.filter(({ name }) => !lacks(name)),
];

/** A suite for each server. A lacking one is skipped and not left out, since vitest fails a file that has no suite. */
export function describeOnServers(title: string, suite: (kind: DatabaseKind) => void): void {
  for (const kind of SERVERS) describe.skipIf(lacks(kind.name))(title.replace("$name", kind.name), () => suite(kind));
}
