import { fragment } from "../../database/fragment.js";
import type { Sql } from "../../database/sql.js";
import { outcomeOfError } from "../../dispatch/outcome-of-error.js";
import type { Services } from "../../dispatch/services.js";
import { StopError } from "../../dispatch/task-run.js";
import { Refusal, TaskError } from "../../errors.js";
import { renewLease, withForgiveness } from "../../tasks/leases.js";
import type { Outcome } from "../../tasks/outcome.js";
import type { Task } from "../../tasks/task.js";
import { findTask, ID, selectTasks } from "../../tasks/task-table.js";
import { isReached } from "../counters.js";
import { findLease, storeNewest } from "./remote-leases.js";
import { applyReport, checkReport, type Report } from "./report.js";
import type { WorkerScope } from "./worker-scope.js";

/** Takes remote workers' reports. Each method gives the task as it is afterwards. */
export class RemoteReports {
  constructor(private readonly services: Services) {}

  heartbeat(scope: WorkerScope, taskNo: string, report: Report): Promise<Task> {
    return this.take(scope, taskNo, report);
  }

  complete(scope: WorkerScope, taskNo: string, report: Report): Promise<Task> {
    return this.take(scope, taskNo, report, { type: "succeeded" });
  }

  fail(scope: WorkerScope, taskNo: string, report: Report, message: string, retry: boolean): Promise<Task> {
    return this.take(scope, taskNo, report, outcomeOfError(new TaskError(message, { retry }), "en"));
  }

  /** Hands the task back at once, which counts as no failure. */
  release(scope: WorkerScope, taskNo: string, report: Report): Promise<Task> {
    return this.take(scope, taskNo, report, { type: "interrupted" });
  }

  /** As in a local attempt, the state is saved first and the outcome after. If only the first commits, the report can be sent again. */
  private async take(scope: WorkerScope, taskNo: string, report: Report, asked?: Outcome): Promise<Task> {
    const { database, lifecycle } = this.services;
    const { task, forced } = await database.transaction((sql) => this.save(sql, scope, taskNo, report));
    const outcome = forced ?? asked;
    if (!outcome) return task;
    const [settled] = await lifecycle.settle([{ claim: task, outcome }]);
    if (!settled) throw new Refusal(409, "The lease is stale: the task was cancelled or taken back");
    return settled;
  }

  private async save(
    sql: Sql,
    scope: WorkerScope,
    taskNo: string,
    report: Report,
  ): Promise<{ task: Task; forced?: Outcome }> {
    const { clock, settings } = this.services;
    const task = await findTask(sql, taskNo);
    const handler = task && scope.handlerOf(task);
    if (!task || !handler) throw new Refusal(404, "There is no such task");
    checkReport(handler.counters, report);
    // By id, as every other writer does: through the number's index, locks would be taken in another order.
    const [held] = await selectTasks(sql, fragment`WHERE ${ID} = ${task.id} ${sql.dialect.forUpdate}`);
    const lease = held?.status === "running" ? await findLease(sql, held, report.lease) : undefined;
    if (!held || !lease) throw staleLease(held ?? task);

    const now = clock.now();
    const seconds = (now.getTime() - (held.claimTime ?? now).getTime()) / 1000;
    if (seconds > (handler.timeLimitSeconds ?? Number.POSITIVE_INFINITY))
      return { task: held, forced: outcomeOfError(new StopError("time limit"), held.options.locale) };

    const { state, newest } = applyReport(held, lease.newest, report, now);
    if (report.seq !== undefined) await storeNewest(sql, held, newest);
    await renewLease(sql, held, settings.leaseSeconds, withForgiveness(state, held.checkpoint));
    const counters = state.counters ?? held.counters;
    return {
      task: { ...held, counters },
      forced: isReached(lease.threshold, counters) ? { type: "closed" } : undefined,
    };
  }
}

function staleLease({ status }: Task): Refusal {
  const cause = status === "running" ? "another claim holds the task" : `the task's status is ${status}`;
  return new Refusal(409, `The lease is stale: ${cause}`);
}
