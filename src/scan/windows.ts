import type { TimeZone } from "../time/time-zone.js";

/** Whose rows a position is kept for. A scan that needs only one of the two leaves the other out. */
export interface ScanPartition {
  readonly merchantId?: string;
  /** Tells one merchant's partitions apart, such as by error type. */
  readonly type?: string;
}

/** One partition's rows from `start` up to, and not including, `end`. */
export interface ScanWindow extends Required<ScanPartition> {
  readonly start: Date;
  readonly end: Date;
  /** An admin asked for this range again. */
  readonly replay: boolean;
}

/** A window's bounds, in milliseconds. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface ScanTiming {
  readonly windowMs: number;
  readonly settleMs: number;
  readonly lookbackMs: number;
}

/** Where a new partition starts: on a whole window by the zone's clocks, so that its windows end when ticks come. */
export function firstPosition({ windowMs, settleMs, lookbackMs }: ScanTiming, now: number, zone: TimeZone): number {
  const earliest = now - settleMs - lookbackMs;
  const offset = zone.offsetAt(now);
  return Math.floor((earliest + offset) / windowMs) * windowMs - offset;
}

/** The end of the last window that is complete and has settled, or `position` itself if there is none. */
export function dueUntil({ windowMs, settleMs }: ScanTiming, position: number, now: number): number {
  return position + Math.max(0, Math.floor((now - settleMs - position) / windowMs)) * windowMs;
}

/** For how long the partition's next window has been due. */
export function lagSeconds({ windowMs, settleMs }: ScanTiming, position: number, now: number): number {
  return Math.max(0, Math.floor((now - settleMs - windowMs - position) / 1000));
}

/**
 * A bound that a database in `zone` can compare with. When the clocks go back, its DATETIME columns can't tell the
 * two runs of the repeated hour apart, so a bound inside them moves to their beginning, and one window gets both.
 */
export function unambiguous(bound: number, zone: TimeZone): Date {
  const [first, second] = zone.instantsOf(zone.toWall(bound));
  if (first === undefined || second === undefined) return new Date(bound);
  let [before, change] = [first, second];
  while (change - before > 1) {
    const middle = Math.floor((before + change) / 2);
    if (zone.offsetAt(middle) === zone.offsetAt(first)) before = middle;
    else change = middle;
  }
  return new Date(change - (second - first));
}
