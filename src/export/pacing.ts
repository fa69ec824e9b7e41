const FIRST_PAGE_ROWS = 500;
const MAX_PAGE_ROWS = 20_000;
const MIN_PAGE_ROWS = 20;
/** About 5,000 orders: few enough round trips, and a page is written before a status request would notice. */
const PAGE_BYTES = 3_000_000;
const BYTES_PER_CELL = 30;
const SAMPLED_ROWS = 50;
const SAVE_EVERY_MS = 1000;
const MAX_UNSAVED_PAGES = 4;

/**
 * Sizes pages and segments. Each is at most a hundredth of a large export, which bounds what a crash can cost, and a
 * page also fits a budget of bytes, whatever the rows' shape.
 */
export class Pacing {
  total: number | null = null;
  private rowsInBudget = FIRST_PAGE_ROWS;
  private savedAt = performance.now();

  constructor(
    private readonly fixedSize: number | undefined,
    private readonly rowsPerSecond: number,
  ) {}

  pageSize(rowsSoFar: number): number {
    return this.fixedSize ?? Math.min(this.rowsInBudget, this.step(rowsSoFar), this.rowsPerSecond);
  }

  measure(rows: readonly unknown[]): void {
    if (rows.length === 0) return;
    const stride = Math.ceil(rows.length / SAMPLED_ROWS);
    let bytes = 1;
    let sampled = 0;
    for (let at = 0; at < rows.length; at += stride, sampled++) {
      for (const value of Object.values(rows[at] ?? {}))
        bytes += BYTES_PER_CELL + (typeof value === "string" ? value.length : 0);
    }
    this.rowsInBudget = Math.max(MIN_PAGE_ROWS, Math.min(MAX_PAGE_ROWS, Math.floor((PAGE_BYTES * sampled) / bytes)));
  }

  isSaveDue(unsavedRows: number, rowsSoFar: number): boolean {
    const full =
      unsavedRows + this.pageSize(rowsSoFar) > Math.min(this.step(rowsSoFar), this.rowsInBudget * MAX_UNSAVED_PAGES);
    const due = full || performance.now() - this.savedAt > SAVE_EVERY_MS;
    if (due) this.savedAt = performance.now();
    return due;
  }

  /** Until the count is in, the rows so far stand in for it. */
  private step(rowsSoFar: number): number {
    return Math.max(
      FIRST_PAGE_ROWS,
      Math.floor(this.total === null ? rowsSoFar / 10 : Math.max(this.total, rowsSoFar) / 100),
    );
  }
}
