import type { Sql } from "../database/sql.js";
import { Refusal } from "../errors.js";
import { PENDING } from "./states.js";
import { TASKS } from "./task-table.js";

const TRUSTED_MS = 5000;
const REMEMBERED_MERCHANTS = 10_000;

/**
 * Keeps one merchant from filling the queue. Counting 100,000 tasks for every submit would be slow, so a count is
 * trusted for some seconds while it leaves room. Several API processes can together go a little past the limit.
 */
export class PendingLimit {
  private readonly counts = new Map<string, { pending: number; readonly countedAt: number }>();

  constructor(private readonly limit: number) {}

  /** Takes places for up to `wanted` new tasks, and gives how many there were. */
  async reserve(sql: Sql, merchantId: string, wanted: number): Promise<number> {
    let count = this.counts.get(merchantId);
    if (!count || count.pending + wanted > this.limit || performance.now() - count.countedAt > TRUSTED_MS) {
      const pending = await sql`
        SELECT 1 FROM ${TASKS} ${sql.dialect.forceIndex("dms_task_queue")}
        WHERE task_status = ${PENDING} AND merchant_id = ${merchantId}`.count();
      if (this.counts.size >= REMEMBERED_MERCHANTS) this.counts.clear();
      const latest = this.counts.get(merchantId);
      // If a racing submit has counted meanwhile, its count also has the places taken since, which this one can't see yet.
      count = latest && latest !== count ? latest : { pending, countedAt: performance.now() };
      this.counts.set(merchantId, count);
    }
    const places = Math.max(0, Math.min(wanted, this.limit - count.pending));
    count.pending += places;
    return places;
  }

  refusal(): Refusal {
    return new Refusal(429, `A merchant may have ${this.limit} pending tasks: wait for some to start, or cancel some`);
  }
}
