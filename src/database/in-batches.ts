import { setImmediate } from "node:timers/promises";
import { type Fragment, fragment, sqlName } from "./fragment.js";
import type { Sql } from "./sql.js";

const BATCH = 500;

/**
 * Hands over the ids of the rows in `from` (a table and its WHERE), a few at a time, so that no statement locks many.
 * `change` must take those rows out of the match.
 */
export async function inBatches(
  sql: Sql,
  from: Fragment,
  signal: AbortSignal,
  change: (ids: number[]) => Promise<unknown>,
): Promise<void> {
  while (!signal.aborted) {
    const rows = await sql<{ id: number }>`SELECT id FROM ${from} LIMIT ${BATCH}`.rows();
    if (rows.length > 0) await change(rows.map(({ id }) => id));
    if (rows.length < BATCH) return;
    // SQLite answers at once, so a long run would otherwise hold up every request and heartbeat.
    await setImmediate();
  }
}

export function deleteInBatches(sql: Sql, table: string, where: Fragment, signal: AbortSignal): Promise<void> {
  const name = sqlName(table);
  return inBatches(sql, fragment`${name} WHERE ${where}`, signal, (ids) =>
    sql`DELETE FROM ${name} WHERE id IN (${ids})`.run(),
  );
}
