import { setImmediate } from "node:timers/promises";
import { isPassingFault } from "../database/faults.js";
import type { Sql } from "../database/sql.js";
import type { TaskRun } from "../dispatch/task-run.js";
import { ErrorType, messageOf, TaskError } from "../errors.js";
import { localize } from "../formats/locale.js";
import type { Outcome } from "../tasks/outcome.js";
import type { Counters } from "../tasks/task.js";
import { cut } from "../text.js";
import { type Execution, MAX_EXECUTION_MESSAGE, recordExecutions, withdraw } from "./executions.js";
import { lockPartition, movePosition, noteFailure, type Partition } from "./partitions.js";
import type { Span } from "./windows.js";

/** A commit costs more than most windows do, so a partition's windows share one, for no longer than this. */
const BATCH_MS = 200;

/** The time that a run has yet to cover in one partition. */
export interface Stretch extends Span {
  readonly partition: Partition;
}

export interface ScanWork {
  readonly windowMs: number;
  /** A replay leaves the positions alone. */
  readonly replay: boolean;
  readonly parallelism: number;
  readonly batchSize: number;
  scan(partition: Partition, span: Span, sql: Sql): Promise<unknown>;
}

/** What one transaction did: the windows that succeeded, and then perhaps one that failed. */
interface Batch {
  readonly succeeded: readonly Execution[];
  readonly failure?: Failure;
  /** Where the partition goes on. */
  readonly next: number;
}

interface Failure {
  readonly partition: Partition;
  readonly execution: Execution & { readonly message: string };
  readonly error: unknown;
}

/** Works through partitions' windows: in order within a partition, and the partitions in turns. */
export class ScanRun {
  private readonly queue: Stretch[];
  private readonly failures: Failure[] = [];
  private readonly partitions: number;
  private windows: number;
  private left: number;

  constructor(
    private readonly run: TaskRun,
    private readonly work: ScanWork,
    stretches: readonly Stretch[],
  ) {
    this.queue = stretches.filter(({ start, end }) => start < end);
    this.partitions = stretches.length;
    this.windows = run.task.counters.windows ?? 0;
    this.left = this.queue.reduce((sum, stretch) => sum + this.windowsIn(stretch), 0);
  }

  async finish(): Promise<Outcome> {
    this.run.report(this.windows, this.windows + this.left);
    const lanes = await Promise.allSettled(Array.from({ length: this.work.parallelism }, () => this.takeTurns()));
    const stopped = lanes.find((lane) => lane.status === "rejected");
    // Batches that commit side by side each leave the other out of the counters.
    if (stopped && this.run.stopReason === "shutdown") await this.run.save({ counters: this.counters() });
    if (stopped) throw stopped.reason;
    const done = { counters: this.counters(), progress: { ...this.run.progress, rate: null } };
    const [first] = this.failures;
    if (!first) return { type: "succeeded", ...done };

    const count = this.failures.length;
    const where = [first.partition.merchantId, first.partition.type].filter(Boolean).join(" / ");
    const example = `${where} ${new Date(first.execution.start).toISOString()}: ${first.execution.message}`.trim();
    const text = {
      en: `${count} of ${this.partitions} partitions stopped at a window that failed. ${example}`,
      zh: `${this.partitions} 个分区中有 ${count} 个停在了失败的窗口。${example}`,
    };
    const message = localize(text, this.run.task.options.locale);
    if (!this.failures.every(({ error }) => isPassing(error)))
      return { type: "failed", error: { type: ErrorType.handler, message }, ...done };
    await this.run.save({ counters: done.counters });
    return { type: "faulted", error: { type: ErrorType.unavailable, message } };
  }

  private async takeTurns(): Promise<void> {
    for (let stretch = this.queue.shift(); stretch; stretch = this.queue.shift()) {
      this.run.signal.throwIfAborted();
      const { succeeded, failure, next } = await this.commitBatch(stretch);
      const rest = { ...stretch, start: next };
      if (failure) this.keep(failure);
      else if (this.windowsIn(rest) > 0) this.queue.push(rest);
      this.windows += succeeded.length;
      this.left -= this.windowsIn(stretch) - this.windowsIn(rest);
      this.run.report(this.windows, this.windows + this.left);
      // SQLite's queries never let the event loop turn.
      await setImmediate();
    }
  }

  private async commitBatch(stretch: Stretch): Promise<Batch> {
    // Committed first, so that an execution which kills its worker leaves a record too.
    const begun = this.begin(stretch, stretch.start);
    await this.commit(async (sql) => {
      await recordExecutions(sql, [begun]);
      return { succeeded: [], next: stretch.start };
    });
    try {
      return await this.commit((sql) => this.settle(sql, stretch, begun, () => this.scanSome(sql, stretch)));
    } catch (error) {
      this.run.signal.throwIfAborted();
      // The whole transaction is lost, as after a deadlock that keeps coming back, so its first window has failed.
      const lost: Batch = { succeeded: [], failure: failureOf(stretch, begun, error), next: stretch.start };
      return this.commit((sql) => this.settle(sql, stretch, begun, async () => lost));
    }
  }

  /** Runs a batch and stores what came of it, unless an overlapping run or a skip has moved the position. */
  private async settle(sql: Sql, stretch: Stretch, begun: Execution, scan: () => Promise<Batch>): Promise<Batch> {
    const { replay } = this.work;
    const { id, position } = await lockPartition(sql, stretch.partition.id);
    await withdraw(sql, begun);
    if (!replay && position !== stretch.start) return { succeeded: [], next: position };
    const batch = await scan();
    const { succeeded, failure, next } = batch;
    await recordExecutions(sql, failure ? [...succeeded, failure.execution] : succeeded);
    if (replay) return batch;
    if (next > position && !(await movePosition(sql, id, { start: position, end: next })))
      throw new Error("The position moved while its partition was locked");
    if (failure) await noteFailure(sql, id, failure.execution.message);
    return batch;
  }

  /** Each window has a savepoint, so a failure undoes that window alone, and none runs twice. */
  private async scanSome(sql: Sql, stretch: Stretch): Promise<Batch> {
    const { signal, services } = this.run;
    const deadline = performance.now() + BATCH_MS;
    const succeeded: Execution[] = [];
    let next = stretch.start;
    do {
      const execution = this.begin(stretch, next);
      await sql`SAVEPOINT scan_window`.run();
      try {
        await this.work.scan(stretch.partition, execution, sql);
      } catch (error) {
        // After a deadlock this throws too, and the whole transaction runs again.
        await sql`ROLLBACK TO SAVEPOINT scan_window`.run().catch((lost: unknown) => {
          throw isPassingFault(lost) && !isPassingFault(error) ? lost : error;
        });
        return { succeeded, next, failure: signal.aborted ? undefined : failureOf(stretch, execution, error) };
      }
      succeeded.push({ ...execution, status: "succeeded", finishTime: services.clock.now() });
      next = execution.end;
    } while (
      this.windowsIn({ start: next, end: stretch.end }) > 0 &&
      succeeded.length < this.work.batchSize &&
      performance.now() < deadline &&
      !signal.aborted
    );
    return { succeeded, next };
  }

  private async commit(work: (sql: Sql) => Promise<Batch>): Promise<Batch> {
    let batch: Batch | undefined;
    await this.run.commit(async (sql) => {
      batch = await work(sql);
      const counters = this.counters(batch.succeeded.length);
      // The positions are the real checkpoint. This one shows that the task gets somewhere.
      return batch.succeeded.length > 0 ? { counters, checkpoint: counters.windows } : {};
    });
    return batch as Batch;
  }

  private begin({ partition, end }: Stretch, start: number): Execution {
    const { taskNo, claimNo, owner } = this.run.task;
    const now = this.run.services.clock.now();
    return {
      ...{ partitionId: partition.id, start, end: Math.min(start + this.work.windowMs, end) },
      ...{ status: "unfinished", replay: this.work.replay, taskNo, claimNo, userId: owner.userId },
      ...{ createTime: now, startTime: now, finishTime: null, message: null },
    };
  }

  /** Only a replay may end on part of a window. */
  private windowsIn({ start, end }: Span): number {
    return Math.max(0, (this.work.replay ? Math.ceil : Math.floor)((end - start) / this.work.windowMs));
  }

  private keep(failure: Failure): void {
    const { error, partition } = failure;
    // One stack trace a run is enough, and a TaskError says all in its record.
    if (this.failures.push(failure) === 1 && !(error instanceof TaskError))
      this.run.log.error({ err: error, merchantId: partition.merchantId, type: partition.type }, "A window failed");
  }

  private counters(uncounted = 0): Counters {
    return { partitions: this.partitions, windows: this.windows + uncounted, failed: this.failures.length };
  }
}

function failureOf({ partition }: Stretch, begun: Execution, error: unknown): Failure {
  const message = cut((error instanceof Error && error.message) || messageOf(error), MAX_EXECUTION_MESSAGE);
  return { partition, error, execution: { ...begun, status: "failed", message } };
}

/** Worth another attempt before the next tick. */
function isPassing(error: unknown): boolean {
  return isPassingFault(error) || (error instanceof TaskError && error.retry);
}
