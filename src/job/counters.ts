import type { Counters } from "../tasks/task.js";

/** The task ends as `closed` once `counter` is at `max` or above. */
export interface Threshold<Counter extends string = string> {
  readonly counter: Counter;
  readonly max: number;
}

export const COUNTER_NAME = /^[a-z][a-z0-9_]{0,63}$/i;

export function isReached(threshold: Threshold | undefined, counters: Counters): boolean {
  return threshold !== undefined && (counters[threshold.counter] ?? 0) >= threshold.max;
}

/** Every declared counter, also one that the handler gained after the task was submitted. */
export function withDeclared(names: readonly string[], counters: Counters = {}): Record<string, number> {
  return { ...Object.fromEntries(names.map((name) => [name, 0])), ...counters };
}

export function undeclared(names: readonly string[]): string {
  return `is not a declared counter (declared: ${names.join(", ") || "none"})`;
}
