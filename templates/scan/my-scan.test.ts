import { startTaskport } from "taskport/testing";
import { afterAll, expect, it } from "vitest";

// The test has a database of its own, which stands in for a source too. For your own table, create it here with
// taskport.sql`CREATE TABLE …`.run().
const taskport = await startTaskport({ handlers: [new URL(".", import.meta.url)], now: "2026-03-01T08:30:00Z" });
afterAll(() => taskport.close());

const totals = () => taskport.sql`SELECT events FROM sample_my_scan_totals WHERE events > 0 ORDER BY start_time`.rows();

it("counts each event once, when its window has ended", async () => {
  for (const time of ["08:00:00", "08:59:59.999", "09:00:00"])
    await taskport.sql`INSERT INTO sample_my_scan (created_at) VALUES (${new Date(`2026-03-01T${time}Z`)})`.run();

  taskport.clock.advance({ hours: 1 });
  expect(await taskport.runDue()).toMatchObject([{ status: "succeeded" }]);
  expect(await totals()).toEqual([{ events: 2 }]);

  taskport.clock.advance({ hours: 5 });
  await taskport.runDue();
  expect(await totals()).toEqual([{ events: 2 }, { events: 1 }]);
});
