import { hostname } from "node:os";
import { LeaseLostError } from "../tasks/leases.js";
import type { Outcome } from "../tasks/outcome.js";
import type { Task } from "../tasks/task.js";
import type { CombinationTaskHandler } from "./combination-task-handler.js";
import { outcomeOfError } from "./outcome-of-error.js";
import type { Services } from "./services.js";
import { Settler } from "./settler.js";
import { TaskRun } from "./task-run.js";

/** Often enough for live progress and a quick cancel, and three times in the shortest lease. */
const HEARTBEAT_MS = 300;
/** How long a handler that was told to stop may take to save its work. After that it is left behind, fenced out. */
const GRACE_MS = { shutdown: 8000, lost: 1000, "time limit": 1000 };

/** Runs claimed tasks: keeps their leases, stops them when told, and stores their outcomes. */
export class Runner {
  readonly name: string = `${hostname()}:${process.pid}`;
  private readonly runs = new Map<TaskRun, Promise<void>>();
  private readonly settler: Settler;
  private heartbeats: NodeJS.Timeout | undefined;
  private beating = false;

  constructor(
    private readonly services: Services,
    private readonly handlers: CombinationTaskHandler,
  ) {
    this.settler = new Settler(services);
    services.events.on("settled", (task, outcome) => {
      if (outcome.type !== "cancelled") return;
      for (const run of this.runs.keys()) if (run.task.id === task.id) run.stop("lost");
    });
  }

  get running(): number {
    return this.runs.size;
  }

  /** Resolves once the outcome is stored, and never rejects. */
  run(task: Task, onStart?: (run: TaskRun) => void): Promise<void> {
    const run = new TaskRun(task, this.services);
    onStart?.(run);
    const finished = this.attempt(run).finally(() => this.runs.delete(run));
    this.runs.set(run, finished);
    this.heartbeats ??= setInterval(() => void this.beat(), HEARTBEAT_MS);
    return finished;
  }

  /** Tells every task to checkpoint, and hands it back. */
  async stop(): Promise<void> {
    this.settler.givingUp = true;
    for (const run of this.runs.keys()) run.stop("shutdown");
    await Promise.all(this.runs.values());
    clearInterval(this.heartbeats);
  }

  private async attempt(run: TaskRun): Promise<void> {
    const outcome = await this.outcomeOf(run);
    if (run.stopReason === "lost") return;
    const stored = await this.settler.settle({ claim: run.task, outcome });
    if (!stored || run.leftovers.length === 0) return;
    // Retention sweeps up what this misses.
    await this.services.store
      .remove(run.leftovers)
      .catch((error: unknown) => run.log.warn({ err: error }, "Segments were left behind"));
  }

  private async outcomeOf(run: TaskRun): Promise<Outcome> {
    let timer: NodeJS.Timeout | undefined;
    let giveUp = (): void => {};
    const leftBehind = new Promise<Outcome>((resolve) => {
      giveUp = (): void => {
        timer = setTimeout(
          () => resolve(outcomeOfError(run.signal.reason, run.task.options.locale)),
          GRACE_MS[run.stopReason ?? "lost"],
        );
      };
    });
    run.signal.addEventListener("abort", giveUp);
    const outcome = await Promise.race([this.handlers.execute(run), leftBehind]);
    run.signal.removeEventListener("abort", giveUp);
    clearTimeout(timer);
    return run.stopReason === "time limit" ? outcomeOfError(run.signal.reason, run.task.options.locale) : outcome;
  }

  private async beat(): Promise<void> {
    const ageOf = (run: TaskRun): number => performance.now() - run.startedAt;
    for (const run of this.runs.keys()) {
      const limit = this.handlers.find(run.task.bizType)?.timeLimitSeconds;
      if (limit && ageOf(run) > limit * 1000) run.stop("time limit");
    }
    if (this.beating) return;
    this.beating = true;
    // A task that has only just started has a fresh lease, and most such tasks are about to end.
    const due = [...this.runs.keys()].filter((run) => ageOf(run) > HEARTBEAT_MS / 2 && run.stopReason !== "lost");
    const beats = await Promise.allSettled(due.map((run) => run.heartbeat()));
    const trouble = beats.find((beat) => beat.status === "rejected" && !(beat.reason instanceof LeaseLostError));
    if (trouble?.status === "rejected") this.services.log.debug({ err: trouble.reason }, "A heartbeat failed");
    this.beating = false;
  }
}
