/** Each list is in the order of the codes that the table stores. */
export const TASK_KINDS = ["import", "export", "scan", "job"] as const;
export const TASK_STATUSES = ["pending", "running", "succeeded", "failed", "cancelled", "closed"] as const;
export const NOTIFY_TYPES = ["none", "inbox", "email", "dingtalk", "webhook"] as const;

export type TaskKind = (typeof TASK_KINDS)[number];
export type TaskStatus = (typeof TASK_STATUSES)[number];
export type NotifyType = (typeof NOTIFY_TYPES)[number];

export const PENDING: number = TASK_STATUSES.indexOf("pending");
export const RUNNING: number = TASK_STATUSES.indexOf("running");

const TRANSITIONS: Readonly<Record<TaskStatus, readonly TaskStatus[]>> = {
  pending: ["running", "cancelled"],
  // Back to pending: a passing fault, a lost worker or a shutdown.
  running: ["pending", "succeeded", "failed", "cancelled", "closed"],
  succeeded: [],
  // Back to pending: a retry by hand.
  failed: ["pending"],
  cancelled: ["pending"],
  closed: [],
};

export function canMove(from: TaskStatus, to: TaskStatus): boolean {
  return TRANSITIONS[from].includes(to);
}

export function hasEnded(status: TaskStatus): boolean {
  return status !== "pending" && status !== "running";
}
