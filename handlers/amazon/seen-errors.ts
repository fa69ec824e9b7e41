import { createHash } from "node:crypto";
import { fromStoredTime, insertRows, type Sql } from "taskport";
import type { Shop } from "./listing-repository.js";

const AT_ONCE = 5000;

/** What makes an error the same one when it is met again: the submission that it answers, or its SKU and code. */
export type ErrorIdentity = readonly ["submission" | "listing", ...(string | undefined)[]];

export interface Sighting {
  readonly identity: ErrorIdentity;
  readonly time: Date;
}

/** Remembers errors, and gives for each the time that it was given before, if it was. Needs the shop's lock. */
export async function remember(sql: Sql, shop: Shop, sightings: readonly Sighting[]): Promise<(Date | undefined)[]> {
  const rows = sightings.map(({ identity, time }) => ({
    digest: createHash("sha256")
      .update(JSON.stringify([shop.merchantId, shop.shopId, identity]))
      .digest("hex"),
    error_time: time,
  }));
  const known = new Map<string, Date>();
  for (let at = 0; at < rows.length; at += AT_ONCE) {
    const digests = rows.slice(at, at + AT_ONCE).map(({ digest }) => digest);
    const found = await sql<{ digest: string; error_time: string }>`
      SELECT digest, error_time FROM amazon_seen_errors WHERE digest IN (${digests})`.rows();
    for (const { digest, error_time } of found) known.set(digest, fromStoredTime(error_time));
  }
  const fresh = rows.filter(({ digest }) => !known.has(digest));
  await insertRows(sql, "amazon_seen_errors", fresh, { key: ["digest"], update: [] });
  return rows.map(({ digest }) => known.get(digest));
}
