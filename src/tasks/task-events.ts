import { EventEmitter } from "node:events";
import type { Outcome } from "./outcome.js";
import type { Task } from "./task.js";

/**
 * What this process has just committed. Other processes find the same out by polling, so a listener may use an
 * event to act sooner, but never as its only cue.
 */
export class TaskEvents extends EventEmitter<{
  /** Some task may have become ready to claim. */
  queued: [];
  claimed: [task: Task];
  /** An attempt is over, or a pending task was cancelled. The task is as it is now. */
  settled: [task: Task, outcome: Outcome];
}> {
  constructor() {
    super();
    this.setMaxListeners(0);
  }
}
