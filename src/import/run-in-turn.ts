import { setImmediate } from "node:timers/promises";
import type { PoolConnection } from "mysql2";
import type { Fragment } from "../database/fragment.js";
import type { Sql } from "../database/sql.js";
import { storable } from "../database/stored-time.js";

/**
 * Runs statements in order, and builds each while the server runs the one before. None is sent early: after a deadlock
 * has rolled the transaction back, a statement that was already on its way would commit by itself.
 */
export async function runInTurn(sql: Sql, statements: Iterable<Fragment>): Promise<void> {
  const prepare = await preparerFor(sql);
  let running: Promise<unknown> | undefined;
  try {
    for (const statement of statements) {
      const [text, values] = prepare(statement);
      await running;
      running = sql.manager.query(text, values);
      running.catch(() => {});
      // Lets the statement go out, and lets other work in between SQLite's synchronous ones.
      await setImmediate();
    }
  } finally {
    await running;
  }
}

/** mysql2 pastes the values into the text as it sends it, while the server waits. So that is done ahead. */
async function preparerFor({ dialect, manager }: Sql): Promise<(statement: Fragment) => [string, unknown[]?]> {
  if (dialect.name === "sqlite" || !manager.queryRunner) return ({ text, values }) => [text, [...values]];

  const connection: PoolConnection = await manager.queryRunner.connect();
  return ({ text, values }) => [connection.format(text, storable(values, dialect.zone) as string[])];
}
