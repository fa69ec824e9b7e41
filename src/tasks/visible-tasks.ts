import { isSamePerson, type Principal } from "../auth/principal.js";
import { allOf, type Fragment, fragment } from "../database/fragment.js";
import type { Sql } from "../database/sql.js";
import { Refusal } from "../errors.js";
import { TASK_KINDS, TASK_STATUSES, type TaskKind, type TaskStatus } from "./states.js";
import type { Task } from "./task.js";
import { findTask, ID, selectTasks } from "./task-table.js";

export interface TaskFilter {
  readonly status?: readonly TaskStatus[];
  readonly kind?: TaskKind;
  readonly bizType?: number;
  readonly category?: string;
  readonly businessDate?: string;
  readonly merchantId?: string;
  readonly userId?: string;
}

/** The rows that somebody may see, in any table with `merchant_id` and `create_user`. */
export function visibleTo({ role, merchantId, userId }: Principal): Fragment {
  if (role === "admin") return allOf();
  return role === "user" ? fragment`merchant_id = ${merchantId} AND create_user = ${userId}` : fragment`1 = 0`;
}

/** Somebody else's task gets the same answer as one that doesn't exist. */
export async function findVisibleTask(sql: Sql, viewer: Principal, taskNo: string): Promise<Task> {
  const task = await findTask(sql, taskNo);
  if (task && (viewer.role === "admin" || (viewer.role === "user" && isSamePerson(task.owner, viewer)))) return task;
  throw new Refusal(404, "There is no such task");
}

/** Newest first. `before` is the id of the last task on the page before. */
export function listTasks(
  sql: Sql,
  viewer: Principal,
  filter: TaskFilter,
  limit: number,
  before?: number,
): Promise<Task[]> {
  const { status, kind, bizType, category, businessDate, merchantId, userId } = filter;
  const where = allOf(
    visibleTo(viewer),
    status && fragment`task_status IN (${status.map((name) => TASK_STATUSES.indexOf(name))})`,
    kind && fragment`task_type = ${TASK_KINDS.indexOf(kind)}`,
    bizType !== undefined && fragment`biz_type = ${bizType}`,
    category !== undefined && fragment`category = ${category}`,
    businessDate !== undefined && fragment`business_date = ${businessDate}`,
    merchantId !== undefined && fragment`merchant_id = ${merchantId}`,
    userId !== undefined && fragment`create_user = ${userId}`,
    before !== undefined && fragment`${ID} < ${before}`,
  );
  return selectTasks(sql, fragment`WHERE ${where} ORDER BY ${ID} DESC LIMIT ${limit}`);
}
