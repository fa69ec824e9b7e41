import fc from "fast-check";
import { expect, it } from "vitest";
import { serialToWall, wallToSerial, YEAR_10000 } from "../../../src/formats/xlsx/serial-dates.js";

it.each([
  [1, false, "1900-01-01"],
  [59, false, "1900-02-28"],
  [61, false, "1900-03-01"],
  [45292.75, false, "2024-01-01T18:00Z"],
  [2958465, false, "9999-12-31"],
  [0, true, "1904-01-01"],
  [43830, true, "2024-01-01"],
])("serial %d (1904: %s) is %s", (serial, date1904, text) => {
  expect(serialToWall(serial, date1904)).toBe(Date.parse(text));
  expect(wallToSerial(Date.parse(text), date1904)).toBe(serial);
});

it.each([60, 60.5, -1, 2958466, Number.NaN])("serial %d is no date", (serial) => {
  expect(serialToWall(serial)).toBeUndefined();
});

it("every millisecond survives the trip through a serial", () => {
  const walls = fc.integer({ min: Date.UTC(1904, 0, 1), max: YEAR_10000 - 1 });
  fc.assert(
    fc.property(walls, fc.boolean(), (wall, date1904) => serialToWall(wallToSerial(wall, date1904), date1904) === wall),
    { seed: 1, numRuns: 2000 },
  );
});
