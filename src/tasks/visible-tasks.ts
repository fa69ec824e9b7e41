import { isSamePerson, type Principal } from "../auth/principal.js";
import { allOf, type Fragment, fragment } from "../database/fragment.js";
import type { Sql } from "../database/sql.js";
import { Refusal } from "../errors.js";
import { newestTasks } from "./newest-tasks.js";
import { TASK_KINDS, TASK_STATUSES, type TaskKind, type TaskStatus } from "./states.js";
import type { Task } from "./task.js";
import { findTask } from "./task-table.js";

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
export async function listTasks(
  sql: Sql,
  viewer: Principal,
  filter: TaskFilter,
  limit: number,
  before?: number,
): Promise<Task[]> {
  const whose = viewer.role === "admin" ? filter : viewer;
  const {
    status,
    kind,
    bizType,
    category,
    businessDate,
    merchantId = whose.merchantId,
    userId = whose.userId,
  } = filter;
  if (viewer.role === "worker" || merchantId !== whose.merchantId || userId !== whose.userId) return [];
  const conditions = {
    equal: { business_date: businessDate, category, merchant_id: merchantId, create_user: userId },
    statuses: status?.map((name) => TASK_STATUSES.indexOf(name)),
    taskType: kind && TASK_KINDS.indexOf(kind),
    bizType,
    before,
  };
  return newestTasks(sql, conditions, limit);
}
