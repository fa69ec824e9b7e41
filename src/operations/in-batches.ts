import type { Fragment } from "../database/fragment.js";
import type { Sql } from "../database/sql.js";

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
  }
}
