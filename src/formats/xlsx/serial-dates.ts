import { DAY_MS, type WallTime } from "../../time/wall-time.js";

/** Spreadsheets agree on dates from here on. Before it, Excel counts a 29 February 1900 that never was. */
export const MARCH_1900: WallTime = Date.UTC(1900, 2, 1);
/** The first moment that no spreadsheet can show. */
export const YEAR_10000: WallTime = Date.UTC(10_000, 0, 1);

const EPOCH_1900 = Date.UTC(1899, 11, 30);
const EPOCH_1904 = Date.UTC(1904, 0, 1);

/** A wall time as Excel's count of days, or undefined if that is negative or past the year 9999. */
export function wallToSerial(wall: WallTime, date1904 = false): number | undefined {
  const epoch = date1904 ? EPOCH_1904 : EPOCH_1900 + (wall < MARCH_1900 ? DAY_MS : 0);
  return wall >= epoch && wall < YEAR_10000 ? (wall - epoch) / DAY_MS : undefined;
}

/**
 * Excel's count of days as a wall time, to the nearest millisecond. Undefined if it is negative, past the
 * year 9999, or on 29 February 1900. A time with no date (under 1) falls on 1899-12-31, or on 1904-01-01.
 */
export function serialToWall(serial: number, date1904 = false): WallTime | undefined {
  if (!(serial >= 0)) return undefined;
  let wall = (date1904 ? EPOCH_1904 : EPOCH_1900) + Math.round(serial * DAY_MS);
  if (wall < MARCH_1900) {
    wall += DAY_MS;
    if (wall >= MARCH_1900) return undefined;
  }
  return wall < YEAR_10000 ? wall : undefined;
}
