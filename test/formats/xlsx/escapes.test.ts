import fc from "fast-check";
import { expect, it } from "vitest";
import { escapeCellText, unescapeCellText } from "../../../src/formats/xlsx/escapes.js";

it.each([
  ["a\0\r\n\tb", "a_x0000__x000D_\n\tb"],
  ["_x0041_", "_x005F_x0041_"],
  ["_x0041\x01", "_x005F_x0041_x0001_"],
  ["😀\uD83D\uFFFF", "😀_xD83D__xFFFF_"],
  ["size_xl_2", "size_xl_2"],
])("%j is stored as %j", (text, stored) => {
  expect(escapeCellText(text)).toBe(stored);
});

it("unescaping gives back exactly the text that was escaped", () => {
  const texts = fc.string({ unit: fc.constantFrom("_", "x", "x005F", "_x000d", "0041", "\r", "\uD83D", "\uDE00") });
  fc.assert(
    fc.property(texts, (text) => unescapeCellText(escapeCellText(text)) === text),
    { seed: 1, numRuns: 5000 },
  );
});
