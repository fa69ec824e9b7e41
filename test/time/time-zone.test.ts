import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { TimeZone } from "../../src/time/time-zone.js";
import { DAY_MS } from "../../src/time/wall-time.js";

const HOUR_MS = 3_600_000;
const RUNS = { seed: 20260314, numRuns: 1000 };
const at = (text) => Date.parse(`${text}Z`);
const between = (from, to) => fc.integer({ min: at(`${from}-01-01T00:00`), max: at(`${to}-01-01T00:00`) });

const formats = new Map();
/** The offset as Intl spells it, such as GMT+08:05:43. */
function intlOffset(timeZone, instant) {
  if (!formats.has(timeZone))
    formats.set(timeZone, new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }));
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(?:([+-])(\d+):(\d+)(?::(\d+))?)?$/.exec(
    formats.get(timeZone).format(instant),
  );
  const offset = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return sign === "-" ? 0 - offset : offset;
}

/** The instants from 1900 to 2040 at which a zone's offset changed, but for changes undone within a month. */
function changesOf(name) {
  const changes = [];
  for (let from = at("1900-01-01T00:00"); from < at("2040-01-01T00:00"); from += 30 * DAY_MS) {
    let [low, high] = [from, from + 30 * DAY_MS];
    const before = intlOffset(name, low);
    if (before === intlOffset(name, high)) continue;
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (intlOffset(name, middle) === before) low = middle;
      else high = middle;
    }
    changes.push(high);
  }
  return changes;
}

describe("a time zone", () => {
  it("agrees with Intl in every zone and year", () => {
    const names = fc.constantFrom(...Intl.supportedValuesOf("timeZone"));
    fc.assert(
      fc.property(names, fc.oneof(between(1850, 2100), between("0001", 9999)), (name, instant) => {
        const zone = TimeZone.named(name);
        const wall = zone.toWall(instant);
        expect(wall - instant).toBe(intlOffset(name, instant));
        expect(zone.instantsOf(wall)).toContain(instant);
      }),
      RUNS,
    );
  });

  // Changes of an hour, of half an hour, at midnight, by seconds, and of a whole day in either direction.
  it.each([
    "America/New_York",
    "Australia/Lord_Howe",
    "America/Sao_Paulo",
    "Asia/Shanghai",
    "Africa/Monrovia",
    "Pacific/Apia",
    "Pacific/Kwajalein",
  ])("is exact to the millisecond around each change of the clocks in %s", (name) => {
    const zone = TimeZone.named(name);
    const changes = changesOf(name);
    expect(changes).not.toEqual([]);
    for (const change of changes) {
      const [before, after] = [intlOffset(name, change - 1), intlOffset(name, change)];
      expect([zone.offsetAt(change - 1), zone.offsetAt(change)]).toEqual([before, after]);
      for (const wall of [before, after].flatMap((offset) => [-1, 0, 1].map((step) => change + offset + step))) {
        const instants = [wall - before, wall - after].filter(
          (instant) => instant + intlOffset(name, instant) === wall,
        );
        expect(zone.instantsOf(wall)).toEqual(instants.sort((a, b) => a - b));
        expect(zone.toInstant(wall)).toBe(instants[0] ?? wall - before);
      }
    }
  });

  it("moves a skipped time forward, and takes the first of a repeated one", () => {
    const zone = TimeZone.named("America/New_York");
    expect(zone.toWall(zone.toInstant(at("2026-03-08T02:30")))).toBe(at("2026-03-08T03:30"));
    expect(zone.toInstant(at("2026-11-01T01:30"))).toBe(at("2026-11-01T05:30"));
  });

  it.each([
    ["UTC", 0],
    ["+00:00", 0],
    ["+08:00", 8],
    ["+05:45", 5.75],
    ["-03:30", -3.5],
    ["-00:30", -0.5],
  ])("takes %s as a fixed offset", (name, hours) => {
    const zone = TimeZone.named(name);
    const wall = at("2026-03-08T02:30");
    expect(zone.fixedOffset).toBe(hours * HOUR_MS);
    expect(zone.toInstant(wall)).toBe(wall - hours * HOUR_MS);
    expect(zone.instantsOf(wall)).toEqual([wall - hours * HOUR_MS]);
  });

  it.each(["", "local", "system", "default", "Asia/Nowhere", "+08:60", "CST", "BST", "IST", "UTC+99", "UTC+8:75"])(
    "is not found under the name %j",
    (name) => {
      expect(TimeZone.find(name)).toBeUndefined();
      expect(() => TimeZone.named(name)).toThrow("is not a time zone");
    },
  );
});
