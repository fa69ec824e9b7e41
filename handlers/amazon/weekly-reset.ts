import type { TimeZone } from "taskport";

/** In the order of `Date.getUTCDay`. */
export const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"] as const;

const WEEK_MS = 7 * 86_400_000;

export interface WeeklyReset {
  readonly day: (typeof WEEKDAYS)[number];
  readonly hour: number;
  readonly minute: number;
  readonly zone: TimeZone;
}

/** The resets on either side of an instant. One at that very instant is the last. */
export function resetsAround({ day, hour, minute, zone }: WeeklyReset, time: Date): { last: Date; next: Date } {
  const wall = new Date(zone.toWall(time.getTime()));
  wall.setUTCDate(wall.getUTCDate() - wall.getUTCDay() + WEEKDAYS.indexOf(day));
  wall.setUTCHours(hour, minute, 0, 0);
  const inWeeks = (weeks: number): Date => new Date(zone.toInstant(wall.getTime() + weeks * WEEK_MS));
  return inWeeks(0) <= time ? { last: inWeeks(0), next: inWeeks(1) } : { last: inWeeks(-1), next: inWeeks(0) };
}
