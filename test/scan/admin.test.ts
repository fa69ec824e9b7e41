import { describe, expect, it } from "vitest";
import { merchantUser } from "../../src/testing/index.js";
import { DATABASES } from "../support/databases.js";
import { failAt, hoursFrom, probeForTest } from "./probe.js";

const STUCK_AT = "2026-03-04T09:00:00.000Z";
const LANES = [
  { merchantId: "m1", type: "a" },
  { merchantId: "m2", type: "a" },
  { merchantId: "m2", type: "b" },
];

describe.each(DATABASES)("an admin's view of scans on $name", (kind) => {
  async function stuckScan() {
    const started = await probeForTest(kind, { lanes: LANES, after: failAt(STUCK_AT, "b") });
    await started.scan();
    await started.scan();
    const [stuck] = await started.lanes();
    const call = (method, path, body?) => started.taskport.call(method, `/api/scans${path}`, { body });
    return {
      ...started,
      stuck,
      call,
      skip: (body, id = stuck.id) => call("POST", `/probe/partitions/${id}/skip`, body),
    };
  }

  it("shows the worst partition first, with its lag and its windows", async () => {
    const { stuck, call, lanes, clock } = await stuckScan();
    expect(stuck).toMatchObject({ merchantId: "m2", type: "b", position: STUCK_AT, lagSeconds: 7200, failures: 2 });
    expect(stuck.windows.map(({ status }) => status)).toEqual([...Array(21).fill("succeeded"), "failed"]);
    expect(stuck.windows.at(-1)).toMatchObject({ start: STUCK_AT, message: "boom", finishTime: null });
    expect((await call("GET", "")).body.items).toMatchObject([{ partitions: 3, failing: 1, lagSeconds: 7200 }]);

    const names = async (query) => (await lanes(query)).map(({ merchantId, type }) => `${merchantId}/${type}`);
    expect(await names("?state=lagging")).toEqual(["m2/b"]);
    expect(await names("?merchantId=m2&type=a")).toEqual(["m2/a"]);
    expect(await names("?sort=merchant&limit=1&offset=1")).toEqual(["m2/a"]);
    expect((await lanes("?from=2026-03-04T10:00:00Z&merchantId=m1"))[0].windows).toHaveLength(2);
    clock.advance({ minutes: 61 });
    expect(await names("?state=lagging")).toHaveLength(3);
    expect(await names("?state=failing")).toEqual(["m2/b"]);
  });

  it("counts no lag for a scan whose new or returning partition has yet to catch up", async () => {
    const { scan, probe, taskport, clock } = await probeForTest(kind);
    const lag = async () => (await taskport.call("GET", "/api/scans")).body.items[0].lagSeconds;
    const lags = [];
    const catchUp = () => scan({ interruptAfter: 3, whileInterrupted: async () => void lags.push(await lag()) });
    await catchUp();
    const named = probe.lanes;
    probe.lanes = [];
    await scan();
    clock.advance({ days: 1 });
    probe.lanes = named;
    await catchUp();
    expect(new Set(lags)).toEqual(new Set([0]));
    clock.advance({ hours: 3 });
    expect(await lag()).toBe(7200);
  });

  it("lists every execution, page by page", async () => {
    const { stuck, call } = await stuckScan();
    const first = (await call("GET", `/probe/partitions/${stuck.id}/executions?limit=3`)).body;
    expect(first.items.map(({ status }) => status)).toEqual(["failed", "failed", "succeeded"]);
    const rest = (await call("GET", `/probe/partitions/${stuck.id}/executions?cursor=${first.next}`)).body;
    expect([rest.items.length, rest.next]).toEqual([20, null]);
  });

  it("skips only the failing window, once, and keeps the record of who did", async () => {
    const { skip, scan, effects, lanes, clock, taskport } = await stuckScan();
    const healthy = (await lanes()).at(-1);
    expect((await skip({ windowStart: healthy.position }, healthy.id)).status).toBe(409);
    const skipped = await skip({ windowStart: STUCK_AT, reason: "bad row" });
    expect(skipped.body).toMatchObject({ position: "2026-03-04T10:00:00.000Z", failures: 0, error: null });
    expect((await skip({ windowStart: STUCK_AT })).status).toBe(409);

    expect((await scan()).status).toBe("succeeded");
    expect((await effects("m2/b")).slice(21)).toEqual(hoursFrom("2026-03-04T10:00:00Z", 2));
    clock.advance({ days: 400 });
    await taskport.app.chores.runOnce("scan-retention");
    expect((await lanes(`?type=b&to=2026-03-05T00:00:00Z`))[0].windows).toMatchObject([
      { start: STUCK_AT, status: "skipped", userId: "test-admin", message: "bad row" },
    ]);
  });

  it("replays a range up to each position, and moves none", async () => {
    const { call, taskport, effects, lanes, probe } = await stuckScan();
    const positions = async () => (await lanes()).map(({ position }) => position);
    const before = await positions();
    const range = { from: "2026-03-04T15:00:00+08:00", to: "2026-03-05T00:00:00Z", merchantId: "m2" };
    expect((await call("POST", "/probe/replay", range)).status).toBe(202);
    expect(await taskport.runDue()).toMatchObject([{ status: "succeeded", counters: { windows: 7 } }]);
    expect((await effects("m2/a")).slice(24)).toEqual(hoursFrom("2026-03-04T07:00:00Z", 5));
    expect((await effects("m2/b")).slice(21)).toEqual(hoursFrom("2026-03-04T07:00:00Z", 2));
    expect(await effects("m1/a")).toHaveLength(24);
    expect(probe.calls.at(-1).replay).toBe(true);
    expect(await positions()).toEqual(before);
  });

  it("resumes an interrupted replay without repeating a window", async () => {
    const { taskport, scan, effects } = await probeForTest(kind);
    await scan();
    const replay = { from: "2026-03-04T00:00:00Z", to: "2026-03-04T10:00:00Z" };
    await taskport.run({ biz: "probe", params: { replay } }, { interruptAfter: 4 });
    expect((await effects()).slice(24)).toEqual(hoursFrom(replay.from, 10));
  });

  it("refuses wrong requests, and anybody but an admin", async () => {
    const { call, taskport, stuck } = await stuckScan();
    const [from, to] = ["2026-03-04T00:00:00Z", "2026-03-04T10:00:00Z"];
    for (const [status, method, path, body] of [
      [400, "POST", "/probe/replay", { from: to, to: from }],
      [400, "POST", "/probe/replay", { from: "2001-01-01T00:00:00Z", to }],
      [400, "POST", "/probe/replay", { from: "2026-03-04 00:00", to }],
      [409, "POST", "/probe/replay", { from, to, merchantId: "nobody" }],
      [400, "GET", "/probe/partitions?from=2020-01-01T00:00:00Z"],
      [404, "GET", "/other/partitions"],
      [404, "GET", "/probe/partitions/999/executions"],
    ]) {
      expect([path, (await call(method, path, body)).status]).toEqual([path, status]);
    }
    const as = merchantUser("m2");
    for (const [method, path] of [
      ["GET", "/probe/partitions"],
      ["POST", `/probe/partitions/${stuck.id}/skip`],
      ["POST", "/probe/replay"],
    ]) {
      expect((await taskport.call(method, `/api/scans${path}`, { as })).status).toBe(403);
    }
  });
});
