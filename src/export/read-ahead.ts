import type { SqlRow } from "../database/sql.js";
import { rowsThatFit } from "./pacing.js";

/** About what a query takes for a page's budget of rows, when an index gives them. */
const USUAL_PAGE_MS = 10;
/** In times the usual. The gap between them keeps a pause of this process from being taken for a slow query for long. */
const [SLOW, QUICK] = [4, 2];
const MAX_PAGES = 16;
/** A query may be slow for each of its rows instead. So it grows only as far as this time, or twice its quickest. */
const LONGEST_MS = 5000;

interface Held {
  readonly rows: SqlRow[];
  readonly toEnd: boolean;
}

/**
 * Rows that were read before their page was asked for. With no index for its order or its filter, each query scans the
 * table, so a slow one is asked for more rows next time. Pages stay small, and so does what a crash costs.
 */
export class ReadAhead {
  private pages = 0;
  /** Judged by the last query's own rows, which may be far larger than what the handler makes of them. */
  private mostRows = Number.POSITIVE_INFINITY;
  private quickestMs = Number.POSITIVE_INFINITY;
  private held: Held | undefined;
  /** Which query's rows are held, and from which cursor on. */
  private place: string | undefined;

  /** @param rowsInPage How many of this export's rows fit a page's budget of bytes. */
  constructor(private readonly rowsInPage: () => number) {}

  /** The `size` rows at `place`, and one more if there is one. */
  async take(place: string, size: number, read: (limit: number) => Promise<SqlRow[]>): Promise<SqlRow[]> {
    const held = this.place === place ? this.held : undefined;
    const { rows, toEnd } = held && (held.toEnd || held.rows.length > size) ? held : await this.fill(size, read);
    this.held = { rows: rows.slice(size), toEnd };
    this.place = undefined;
    return rows.slice(0, size + 1);
  }

  /** Keeps the rows after those that were taken, which start at `place`. */
  keepRestAt(place: string): void {
    this.place = place;
  }

  private async fill(size: number, read: (limit: number) => Promise<SqlRow[]>): Promise<Held> {
    const limit = Math.max(size, Math.min(this.pages * this.rowsInPage(), this.mostRows)) + 1;
    const started = performance.now();
    const rows = await read(limit);
    const ms = performance.now() - started;
    const slowness = ms / (USUAL_PAGE_MS * Math.max(1, limit / this.rowsInPage()));
    if (slowness > SLOW) this.pages = Math.min(MAX_PAGES, Math.max(1, this.pages) * Math.ceil(slowness));
    else if (slowness < QUICK) this.pages >>= 1;
    this.quickestMs = Math.min(this.quickestMs, ms);
    const rowsInTime = Math.floor((limit * Math.max(LONGEST_MS, 2 * this.quickestMs)) / ms);
    this.mostRows = Math.min(MAX_PAGES * rowsThatFit(rows), rowsInTime);
    return { rows, toEnd: rows.length < limit };
  }
}
