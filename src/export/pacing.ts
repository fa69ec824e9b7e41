const FIRST_PAGE_ROWS = 500;
const MAX_PAGE_ROWS = 20_000;
const MIN_PAGE_ROWS = 20;
/** About 2,000 orders. With larger pages, the collector copies each row several times and memory doubles. */
const PAGE_BYTES = 1_200_000;
const BYTES_PER_CELL = 30;
const SAMPLED_ROWS = 50;
const SAVE_EVERY_MS = 1000;
/** A checkpoint lists every segment, so a slow export saves less often as it goes on. */
const SAVE_EVERY_SHARE = 1 / 200;
const MAX_UNSAVED_PAGES = 12;

/**
 * Sizes pages and segments. Each is at most a hundredth of a large export, which bounds what a crash can cost, and a
 * page also fits a budget of bytes, whatever the rows' shape.
 */
export class Pacing {
  total: number | null = null;
  private rowsInBudget = FIRST_PAGE_ROWS;
  private readonly startedAt = performance.now();
  private savedAt = this.startedAt;

  constructor(
    private readonly fixedSize: number | undefined,
    private readonly rowsPerSecond: number,
  ) {}

  get largestPage(): number {
    return Math.min(this.rowsInBudget, this.rowsPerSecond);
  }

  pageSize(rowsSoFar: number): number {
    return this.fixedSize ?? Math.min(this.largestPage, this.step(rowsSoFar));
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
    const now = performance.now();
    const due = full || now - this.savedAt > Math.max(SAVE_EVERY_MS, (now - this.startedAt) * SAVE_EVERY_SHARE);
    if (due) this.savedAt = now;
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
