import type { WallTime } from "../time/wall-time.js";

/** A cell as a file holds it, before any column's type applies. Every csv cell is a string. */
export type Cell = null | string | number | boolean | DateCell | ErrorCell;

export interface DateCell {
  readonly date: WallTime;
}

/** A spreadsheet error such as `#N/A`. */
export interface ErrorCell {
  readonly error: string;
}
