import { isPassingFault } from "../database/faults.js";
import type { Sql } from "../database/sql.js";
import { Alarm } from "../time/alarm.js";
import { hasEnded } from "./states.js";
import type { Task } from "./task.js";
import type { TaskEvents } from "./task-events.js";
import { findTask } from "./task-table.js";

const POLL_MS = 250;

/** The task now, and again whenever it changes on any node, until it ends or `signal` aborts. It waits out an outage. */
export async function* watchTask(
  sql: Sql,
  events: TaskEvents,
  taskNo: string,
  signal: AbortSignal,
): AsyncGenerator<Task> {
  const alarm = new Alarm();
  const onChange = (task: Task): void => void (task.taskNo === taskNo && alarm.ring());
  events.on("claimed", onChange).on("settled", onChange);
  try {
    let seen = "";
    while (!signal.aborted) {
      const task = await findTask(sql, taskNo).catch((error: unknown) =>
        isPassingFault(error) ? ("unknown" as const) : Promise.reject(error),
      );
      if (!task) return;
      if (task !== "unknown") {
        const state = JSON.stringify([task.status, task.claimNo, task.progress, task.counters]);
        if (state !== seen) yield task;
        if (hasEnded(task.status)) return;
        seen = state;
      }
      await alarm.wait(POLL_MS, signal);
    }
  } finally {
    events.off("claimed", onChange).off("settled", onChange);
  }
}
