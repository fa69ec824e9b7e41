import fc from "fast-check";
import { DateTime } from "luxon";
import { describe, expect, it } from "vitest";
import { formatWallDate, formatWallTime, parseWallTime, wallTimeOf } from "../../src/time/wall-time.js";

const RUNS = { seed: 20260314, numRuns: 3000 };
const between = (min, max) => fc.integer({ min, max });
const walls = between(Date.parse("0000-01-01T00:00:00Z"), Date.parse("9999-12-31T23:59:59.999Z"));
const iso = (wall) => new Date(wall).toISOString();

describe("wall times", () => {
  it("exist exactly when the calendar has them", () => {
    const year = fc.oneof(between(0, 9999), fc.constantFrom(0, 99, 100, 1900, 2000, 2024, 2100));
    const day = fc.oneof(between(0, 32), between(28, 31));
    const fields = fc.tuple(year, between(0, 13), day, between(0, 23), between(0, 60), between(0, 60), between(0, 999));
    fc.assert(
      fc.property(fields, (parts) => {
        const expected = DateTime.utc(...parts);
        expect(wallTimeOf(...parts)).toBe(expected.isValid ? expected.toMillis() : undefined);
      }),
      RUNS,
    );
  });

  it("are written as a database writes them, and read back the same", () => {
    fc.assert(
      fc.property(walls, (wall) => {
        expect(formatWallTime(wall)).toBe(iso(wall).replace("T", " ").replace("Z", ""));
        expect(formatWallDate(wall)).toBe(iso(wall).slice(0, 10));
        expect(parseWallTime(formatWallTime(wall))).toBe(wall);
        expect(parseWallTime(formatWallDate(wall))).toBe(Date.parse(formatWallDate(wall)));
      }),
      RUNS,
    );
  });

  it("keep the milliseconds of a fraction of any length, and never round up", () => {
    fc.assert(
      fc.property(walls, fc.stringMatching(/^\d{1,9}$/), (wall, fraction) => {
        const seconds = iso(wall).slice(0, 19);
        const expected = Date.parse(`${seconds}Z`) + Number(fraction.padEnd(3, "0").slice(0, 3));
        expect(parseWallTime(`${seconds}.${fraction}`)).toBe(expected);
      }),
      RUNS,
    );
  });

  it.each([
    "",
    "0000-00-00",
    "0000-00-00 00:00:00",
    "2026-02-29",
    "2026-3-14",
    "2026-03-14 09:30",
    "2026-03-14 24:00:00",
    "2026-03-14 09:30:00.",
    "2026-03-14 09:30:00Z",
    "2026-03-14 09:30:00+08:00",
    "2026-03-14\n",
    "２０２６-03-14",
  ])("are not guessed from %j", (text) => {
    expect(parseWallTime(text)).toBeUndefined();
  });
});
