import { TimeZone } from "../time/time-zone.js";
import { formatWallTime, parseWallTime } from "../time/wall-time.js";

const LATEST = Date.UTC(10_000, 0, 1) - 1;

/** A DATETIME's text for an instant. An open range's "end of 9999" may spill into a year that no database reads. */
export function toStoredTime(date: Date, zone: TimeZone): string {
  return formatWallTime(Math.min(zone.toWall(date.getTime()), LATEST));
}

/** The instant of a DATETIME's text. MySQL's zero date gives an invalid Date, as it names no instant. */
export function fromStoredTime(text: string, zone: TimeZone = TimeZone.UTC): Date {
  const wall = parseWallTime(text);
  return new Date(wall === undefined ? Number.NaN : zone.toInstant(wall));
}

export function fromOptionalTime(text: string | null): Date | null {
  return text === null ? null : fromStoredTime(text);
}
