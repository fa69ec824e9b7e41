import { setTimeout as sleep } from "node:timers/promises";

/** Holds all of this process's exports from one database to a number of rows a second, between them. */
export class RowBudget {
  private freeAt = 0;

  constructor(readonly rowsPerSecond: number = Number.POSITIVE_INFINITY) {}

  /** Waits until `rows` more may be read. */
  async spend(rows: number, signal: AbortSignal): Promise<void> {
    const now = performance.now();
    const start = Math.max(now, this.freeAt);
    this.freeAt = start + (rows / this.rowsPerSecond) * 1000;
    if (start > now) await sleep(start - now, undefined, { signal });
  }
}
