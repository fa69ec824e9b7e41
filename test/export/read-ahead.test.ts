import { expect, it, vi } from "vitest";
import { ReadAhead } from "../../src/export/read-ahead.js";

/** The limits of the queries that it takes to read 1,000 rows in pages of 10, if each query takes `ms`. */
async function limitsAt(ms: number, { document = undefined, rowsInPage = 10, msPerRow = 0 } = {}) {
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => now);
  const table = Array.from({ length: 1000 }, (_, id) => ({ id, document }));
  const ahead = new ReadAhead(() => rowsInPage);
  const limits = [];
  for (let at = 0; at < table.length; at += 10) {
    const rows = await ahead.take(`at ${at}`, 10, async (limit) => {
      now += ms + limit * msPerRow;
      limits.push(limit);
      return table.slice(at, at + limit);
    });
    expect(rows).toEqual(table.slice(at, at + 11));
    ahead.keepRestAt(`at ${at + 10}`);
  }
  return limits;
}

it("asks a quick query for one page at a time", async () => {
  expect(new Set(await limitsAt(2))).toEqual(new Set([11]));
});

it("asks a query that scans the table for up to sixteen pages", async () => {
  expect(await limitsAt(500)).toEqual([11, 111, ...Array(6).fill(161)]);
  expect((await limitsAt(20_000)).slice(0, 6)).toEqual([11, 23, 47, 95, 161, 161]);
});

it.each(["x".repeat(50_000), Buffer.alloc(50_000)])(
  "holds no more than sixteen budgets of large rows, however small the handler makes them (%#)",
  async (document) => {
    expect(Math.max(...(await limitsAt(500, { document, rowsInPage: 20_000 })))).toBe(16 * 23 + 1);
  },
);

it("keeps a query that is slow for each row to about five seconds", async () => {
  expect(new Set(await limitsAt(0, { msPerRow: 100 }))).toEqual(new Set([11, 51]));
});
