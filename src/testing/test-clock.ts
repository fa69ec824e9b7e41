import type { Clock } from "../time/clock.js";

/** Stands still until it is moved. */
export class TestClock implements Clock {
  private ms = 0;

  constructor(start: Date | string = new Date()) {
    this.set(start);
  }

  now(): Date {
    return new Date(this.ms);
  }

  set(time: Date | string): void {
    const ms = new Date(time).getTime();
    if (Number.isNaN(ms)) throw new RangeError(`"${time}" is not a time such as 2026-03-01T08:00:00Z`);
    this.ms = ms;
  }

  advance({ days = 0, hours = 0, minutes = 0, seconds = 0 }): void {
    this.set(new Date(this.ms + (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000));
  }

  /** Moves on to `time`, and never back. */
  reach(time: Date | null): void {
    if (time && time.getTime() > this.ms) this.set(time);
  }
}
