import type { Counters } from "../tasks/task.js";
import { isReached, type Threshold, undeclared, withDeclared } from "./counters.js";

class ThresholdReached extends Error {
  override readonly name = "ThresholdReached";
  override readonly message = "The task has reached its threshold";
}

/** A running job's counters, which stop it at its threshold. */
export class Tally {
  /** Aborts with the run, or at the threshold. */
  readonly signal: AbortSignal;
  private readonly closing: AbortController | undefined;
  private values: Record<string, number>;
  private undoable = false;

  constructor(
    private readonly names: readonly string[],
    stored: Counters,
    private readonly threshold: Threshold | undefined,
    stop: AbortSignal,
  ) {
    this.values = withDeclared(names, stored);
    this.closing = threshold && new AbortController();
    this.signal = this.closing ? AbortSignal.any([stop, this.closing.signal]) : stop;
    this.closeIfReached();
  }

  get counters(): Counters {
    return { ...this.values };
  }

  get closed(): boolean {
    return this.closing?.signal.aborted ?? false;
  }

  onClose(listener: () => void): void {
    this.closing?.signal.addEventListener("abort", listener);
  }

  add(name: string, step: number): void {
    // A TypeError is a bug to the engine, which fails the task without trying again.
    if (!this.names.includes(name)) throw new TypeError(`"${name}" ${undeclared(this.names)}`);
    const value = (this.values[name] ?? 0) + step;
    if (!(step >= 0) || !Number.isSafeInteger(value))
      throw new TypeError(`A step of "${name}" must be a whole number from 0, not ${step}`);
    if (this.closed && name === this.threshold?.counter) throw new ThresholdReached();
    this.values[name] = value;
    if (!this.undoable) this.closeIfReached();
  }

  /** What is counted inside a transaction stands, and may close the task, only if the transaction commits. */
  async together(transaction: (rewind: () => void) => Promise<void>): Promise<void> {
    const before = this.counters;
    const rewind = (): void => {
      this.values = { ...before };
    };
    this.undoable = true;
    try {
      await transaction(rewind);
    } catch (error) {
      rewind();
      throw error;
    } finally {
      this.undoable = false;
    }
    this.closeIfReached();
  }

  private closeIfReached(): void {
    if (isReached(this.threshold, this.values)) this.closing?.abort(new ThresholdReached());
  }
}
