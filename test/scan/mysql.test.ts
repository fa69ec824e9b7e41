import { expect, it, onTestFinished } from "vitest";
import { sqlOn } from "../../src/index.js";
import { describeOnServers } from "../support/databases.js";
import { eventually } from "../support/service.js";
import { effectsTable, hoursFrom, ProbeScan, probeForTest } from "./probe.js";

const A_DAY_BACK = "2026-03-03T12:00:00Z";
const lanesOf = (...types: string[]) => types.map((type) => ({ merchantId: "m1", type }));

describeOnServers("a scan on a $name server", (kind) => {
  it("records a window before it runs, and commits nothing of it once the task is cancelled", async () => {
    let open = () => {};
    const gate = new Promise<void>((resolve) => {
      open = resolve;
    });
    const { scan, effects, lanes, probe, taskport } = await probeForTest(kind, { after: () => gate });
    const running = scan();
    await eventually(() => expect(probe.calls).toHaveLength(1));
    const [begun] = (await lanes())[0].windows;
    expect(begun).toMatchObject({ status: "unfinished", finishTime: null });
    await taskport.call("POST", `/api/tasks/${begun.taskNo}/cancel`);
    open();
    expect((await running).status).toBe("cancelled");
    expect(await effects()).toEqual([]);
    await scan();
    expect(await effects()).toEqual(hoursFrom(A_DAY_BACK, 24));
  });

  it("passes by a partition that hangs in an earlier run, even to skip it or to drop it", async () => {
    let open = () => {};
    const gate = new Promise<void>((resolve) => {
      open = resolve;
    });
    const settings = { lanes: lanesOf("a", "b"), parallelism: 1, after: ({ type }) => type === "a" && gate };
    const { scan, effects, probe, lanes, taskport } = await probeForTest(kind, settings);
    const hanging = scan();
    await eventually(() => expect(probe.calls).toHaveLength(1));
    expect(await scan()).toMatchObject({ status: "succeeded", counters: { windows: 24 } });
    const [{ id, position }] = await lanes("?type=a");
    const skip = await taskport.call("POST", `/api/scans/probe/partitions/${id}/skip`, {
      body: { windowStart: position },
    });
    expect([skip.status, skip.body.detail]).toEqual([409, expect.stringContaining("at work")]);
    probe.lanes = lanesOf("b");
    expect((await scan()).status).toBe("succeeded");
    open();
    await hanging;
    for (const lane of ["m1/a", "m1/b"]) expect(await effects(lane)).toEqual(hoursFrom(A_DAY_BACK, 24));
  });

  it("loses and repeats nothing when its connection is killed between windows", async () => {
    let kills = 1;
    const after = ({ start }, tx) => start.getUTCHours() === 15 && kills-- > 0 && tx.query("KILL CONNECTION_ID()");
    const { scan, effects } = await probeForTest(kind, { after });
    expect((await scan()).status).toBe("succeeded");
    expect(await effects()).toEqual(hoursFrom(A_DAY_BACK, 24));
  });

  it("comes to rest on the window that always takes its transaction down, and keeps those before it", async () => {
    const after = ({ start }, tx) => start.getUTCHours() === 15 && tx.query("KILL CONNECTION_ID()");
    const { scan, effects, lanes } = await probeForTest(kind, { after });
    expect((await scan()).status).toBe("failed");
    expect(await effects()).toEqual(hoursFrom(A_DAY_BACK, 3));
    expect((await lanes())[0].position).toBe("2026-03-03T15:00:00.000Z");
  });

  it("runs a batch again after two partitions deadlock", async () => {
    const { scan, effects, probe, taskport } = await probeForTest(kind, { lanes: lanesOf("a", "b") });
    await taskport.sql`INSERT INTO effects (id, lane) VALUES (1, 'x'), (2, 'x')`.run();
    const holding = new Set();
    probe.after = async ({ type, start }, tx) => {
      if (start.getUTCHours() !== 13 || holding.has(type)) return;
      const lock = (id) => sqlOn(tx)`SELECT id FROM effects WHERE id = ${id} FOR UPDATE`.rows();
      await lock(type === "a" ? 1 : 2);
      holding.add(type);
      await eventually(() => expect(holding.size).toBe(2));
      await lock(type === "a" ? 2 : 1);
    };
    expect(await scan()).toMatchObject({ status: "succeeded", claimNo: 1 });
    expect(probe.calls.length).toBeGreaterThan(48);
    for (const lane of ["m1/a", "m1/b"]) expect(await effects(lane)).toEqual(hoursFrom(A_DAY_BACK, 24));
  });

  it("gets by on a pool of two connections", async () => {
    const settings = { lanes: lanesOf("a", "b", "c", "d"), after: (_window, _tx, ctx) => ctx.sql`SELECT 1`.rows() };
    const { scan } = await probeForTest(kind, settings, { env: { TASKPORT_DATABASE_POOL_SIZE: "2" } });
    expect((await scan()).counters.windows).toBe(96);
  });

  it.each([30, 45, 60])(
    "sees each row of a source once as its clocks go back, in windows of %i minutes",
    async (minutes) => {
      const source = await kind.create();
      onTestFinished(source.drop);
      class FromSource extends ProbeScan {
        source = "erp";
      }
      const seen = [];
      const after = async ({ start, end }, _tx, ctx) =>
        seen.push(...(await ctx.sql`SELECT id FROM events WHERE at >= ${start} AND at < ${end}`.rows()));
      const { scan, clock, taskport } = await probeForTest(
        kind,
        { after, windowMinutes: minutes, settleMinutes: 0, lookbackHours: 0 },
        {
          handlers: [effectsTable, FromSource],
          now: "2026-11-01T04:30:00Z",
          env: { TASKPORT_SOURCE_ERP_URL: source.url, TASKPORT_SOURCE_ERP_TIMEZONE: "America/New_York" },
        },
      );
      const { sql } = taskport.app.databases.named("erp");
      await sql`CREATE TABLE events (id INT, at DATETIME)`.run();
      for (let id = 0; id < 12; id++) {
        await scan();
        await sql`INSERT INTO events VALUES (${id}, ${clock.now()})`.run();
        clock.advance({ minutes: 15 });
      }
      clock.advance({ hours: 1 });
      await scan();
      expect(seen.map(({ id }) => id).sort((a, b) => a - b)).toEqual([...Array(12).keys()]);
    },
  );
});
