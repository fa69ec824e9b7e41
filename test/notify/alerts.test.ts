import { injectable, JobHandler, ScanHandler, TaskError } from "taskport";
import { describe, expect, it } from "vitest";
import { DATABASES, type DatabaseKind } from "../support/databases.js";
import { ADMIN, eventually, serviceForTest, user } from "../support/service.js";
import { startWebhook } from "./fixtures.js";

let broken = true;

@injectable()
class Billing extends JobHandler {
  readonly biz = { type: 903, name: "billing" };
  readonly schedules = [{ cron: "0 0 1 1 *" }];
  run() {
    if (broken) throw new TaskError("The ledger is locked");
  }
}

@injectable()
class NightlyScan extends ScanHandler {
  readonly biz = { type: 904, name: "nightly" };
  override readonly schedules = [{ cron: "0 0 * * *" }];
  async scan() {}
}

async function twoNodes(database: DatabaseKind, handler: unknown, role: "all" | "idle") {
  const hook = await startWebhook();
  let now = "2030-05-01T00:10:00Z";
  const options = { handlers: [handler], clock: { now: () => new Date(now) }, role };
  const env = { ...hook.env, TASKPORT_ALERT_CHANNELS: "inbox,webhook" };
  const one = await serviceForTest({ ...options, database, env });
  const two = await serviceForTest({ ...options, beside: one });
  const alerts = async () => (await one.as(ADMIN).get("/api/notifications")).body.items;
  const setTime = (time: string) => {
    now = time;
  };
  return { hook, one, two, alerts, setTime };
}

describe.each(DATABASES)("operators on $name", (database) => {
  it("hear once of a schedule that keeps failing, and again only after it has worked", async () => {
    const { hook, one, alerts } = await twoNodes(database, Billing, "all");
    const admin = one.as(ADMIN);
    const tick = async (fails: boolean) => {
      broken = fails;
      return admin.until((await admin.post("/api/schedules/billing/trigger")).body);
    };
    broken = true;
    await admin.run({ biz: "billing" });
    expect(await alerts()).toEqual([]);

    const { taskNo } = await tick(true);
    await tick(true);
    expect(await alerts()).toMatchObject([
      {
        type: "alert.schedule_failed",
        taskNo,
        lines: ["Cause: The ledger is locked", "Remark: billing, triggered by root"],
      },
    ]);
    await tick(false);
    await tick(true);
    expect(await alerts()).toHaveLength(2);
    await eventually(() =>
      expect(hook.payloads().map(({ type }) => type)).toEqual(Array(2).fill("alert.schedule_failed")),
    );
    expect((await one.as(user()).get("/api/notifications")).body.items).toEqual([]);
  });

  it("hear once of a scan that has missed its tick by the limit, whichever node sees it", async () => {
    const { one, two, alerts, setTime } = await twoNodes(database, NightlyScan, "idle");
    const alertsAt = async (time: string) => {
      setTime(time);
      await Promise.all([one, two, one, two].map(({ app }) => app.chores.runOnce("alerts")));
      return alerts();
    };
    await one.app.run(ADMIN, { biz: "nightly" });
    expect(await alertsAt("2030-05-02T01:00:00Z")).toEqual([]);
    expect(await alertsAt("2030-05-02T01:10:00Z")).toMatchObject([
      { subject: 'Alert: the scan "nightly" is lagging', lines: ["Minutes behind: 1,445"], taskNo: null },
    ]);
    expect((await one.as(ADMIN).get("/metrics")).body).toContain('taskport_scan_lag_seconds{biz="nightly"} 86700');
    expect(await alertsAt("2030-05-02T05:00:00Z")).toHaveLength(1);

    await one.app.run(ADMIN, { biz: "nightly" });
    expect(await alertsAt("2030-05-02T05:01:00Z")).toHaveLength(1);
    expect(await alertsAt("2030-05-03T02:00:00Z")).toHaveLength(2);
  });
});
