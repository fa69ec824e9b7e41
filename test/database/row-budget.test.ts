import { expect, it, vi } from "vitest";
import { RowBudget } from "../../src/database/row-budget.js";

const waits = vi.hoisted(() => []);
vi.mock("node:timers/promises", () => ({ setTimeout: async (ms) => waits.push(ms) }));

it("makes each page wait for the rows that were read before it, by any export", async () => {
  vi.spyOn(performance, "now").mockReturnValue(0);
  const budget = new RowBudget(1000);
  for (const rows of [500, 1000, 10]) await budget.spend(rows, new AbortController().signal);
  await new RowBudget().spend(1e9, new AbortController().signal);
  expect(waits).toEqual([500, 1500]);
});
