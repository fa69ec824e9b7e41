import fc from "fast-check";
import { expect, it } from "vitest";
import { escapeFormula, unescapeFormula } from "../../../src/formats/csv/formula-escape.js";

it.each([..."=+-@\t\r\n＝＋－＠'"])("text that starts with %j gets an apostrophe", (start) => {
  expect(escapeFormula(`${start}A1`)).toBe(`'${start}A1`);
});

it("an apostrophe that someone typed stays", () => {
  expect(["'t Hooft", "'", "a=b", ""].map(unescapeFormula)).toEqual(["'t Hooft", "'", "a=b", ""]);
});

it("unescaping gives back exactly the text that was escaped", () => {
  const texts = fc.string({ unit: fc.constantFrom(..."'=-a ＠") });
  fc.assert(
    fc.property(texts, (text) => unescapeFormula(escapeFormula(text)) === text),
    { seed: 1, numRuns: 1000 },
  );
});
