import type { Sql } from "../database/sql.js";
import { fromStoredTime } from "../database/stored-time.js";
import { PENDING, RUNNING } from "../tasks/states.js";
import { ID, TASKS } from "../tasks/task-table.js";

/** A retry keeps its old id and waits anew, so the longest wait is among the first ids, but not always the first. */
const OLDEST_LOOKED_AT = 1000;

export interface Backlog {
  readonly tasks: readonly { readonly status: number; readonly bizType: number; readonly count: number }[];
  /** Pending tasks whose time hasn't come. */
  readonly deferred: number;
  readonly oldestWaitSeconds: number;
  readonly notifications: readonly { readonly channel: string; readonly count: number }[];
}

/** What is waiting, across all nodes. Every query reads an index range that holds no ended task. */
export async function readBacklog(sql: Sql, now: Date): Promise<Backlog> {
  const { forceIndex } = sql.dialect;
  const tasks = await sql<Backlog["tasks"][number]>`
    SELECT task_status AS status, biz_type AS bizType, COUNT(*) AS count FROM ${TASKS} ${forceIndex("dms_task_queue")}
    WHERE task_status IN (${[PENDING, RUNNING]}) GROUP BY task_status, biz_type`.rows();
  const deferred = await sql`
    SELECT 1 AS one FROM ${TASKS} ${forceIndex("dms_task_due")} WHERE admitted = 0 AND run_at > ${now}`.count();
  // A task that was handed back, or retried by hand, has waited only since then.
  const oldest = await sql<{ since: string | null }>`
    SELECT MIN(CASE WHEN run_at > create_time THEN run_at WHEN claim_no > 0 THEN update_time ELSE create_time END) AS since
    FROM (
      SELECT run_at, create_time, update_time, claim_no FROM ${TASKS} ${forceIndex("dms_task_status")}
      WHERE task_status = ${PENDING} AND (run_at IS NULL OR run_at <= ${now}) ORDER BY ${ID} LIMIT ${OLDEST_LOOKED_AT}
    ) AS waiting`.first();
  const notifications = await sql<Backlog["notifications"][number]>`
    SELECT channel, COUNT(*) AS count FROM dms_notification ${forceIndex("dms_notification_due")}
    WHERE status = 'pending' GROUP BY channel`.rows();
  const waitMs = oldest?.since ? now.getTime() - fromStoredTime(oldest.since).getTime() : 0;
  return { tasks, deferred, oldestWaitSeconds: Math.max(waitMs / 1000, 0), notifications };
}
