import { z } from "zod";
import type { TimeZone } from "../time/time-zone.js";
import { DAY_MS, parseWallTime } from "../time/wall-time.js";

/** A parameter for one end of a range: a day, or a time with or without an offset. */
export const dayOrTime: z.ZodType<string> = z.union([z.iso.date(), z.iso.datetime({ offset: true, local: true })], {
  error: "must be a date such as 2026-03-14, or a time such as 2026-03-14T09:30:00+08:00",
});

/** Where a range starts, to compare with `>=`. A day, or a time with no offset, is read in `zone`. */
export function startOf(dayOrTime: string, zone: TimeZone): Date {
  const wall = parseWallTime(dayOrTime.length === 16 ? `${dayOrTime}:00` : dayOrTime);
  return new Date(wall === undefined ? dayOrTime : zone.toInstant(wall));
}

/** Where a range ends, to compare with `<`. A day is included whole, and a time is not included. */
export function endOf(dayOrTime: string, zone: TimeZone): Date {
  const day = dayOrTime.length === 10 ? parseWallTime(dayOrTime) : undefined;
  return day === undefined ? startOf(dayOrTime, zone) : new Date(zone.toInstant(day + DAY_MS));
}
