import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { injectable, JobHandler, TaskError } from "taskport";
import { describe, expect, it } from "vitest";
import { delivery, handlers, movableClock, startWebhook, withStatus } from "../notify/fixtures.js";
import { DATABASES } from "../support/databases.js";
import { ADMIN, eventually, type Service, serviceForTest, user } from "../support/service.js";

@injectable()
class Flaky extends JobHandler {
  readonly biz = { type: 905, name: "flaky" };
  override readonly maxAttempts = 3;
  run() {
    throw new TaskError("Not yet", { retry: true });
  }
}

async function metricsOf(service: Service): Promise<Record<string, number>> {
  const { body } = await service.as(ADMIN).get("/metrics");
  return Object.fromEntries([...body.matchAll(/^taskport_(\S+) (\S+)$/gm)].map(([, name, value]) => [name, +value]));
}

describe.each(DATABASES)("metrics on $name", (database) => {
  it("show the queue and its oldest wait, also while no worker is running", async () => {
    const clock = movableClock();
    const service = await serviceForTest({ database, handlers, clock, role: "idle" });
    await service.app.run(user(), { biz: "errand" });
    await service.app.submit(user(), { biz: "fruit", runAt: "2999-01-01T00:00:00Z" });
    clock.advance(5);
    for (const _ of [1, 2]) await service.app.submit(user(), { biz: "errand" });
    clock.advance(1);

    const metrics = await metricsOf(service);
    expect(metrics).toMatchObject({
      database_up: 1,
      'tasks{biz="errand",status="pending"}': 2,
      'tasks{biz="fruit",status="pending"}': 1,
      'tasks{biz="fruit",status="running"}': 0,
      tasks_deferred: 1,
    });
    expect(Math.floor((metrics.oldest_wait_seconds ?? 0) / 60)).toBe(60);
  });
});

it("metrics count ends, durations, rows, retries and failed deliveries", async () => {
  const hook = await startWebhook();
  hook.script.push(withStatus(500));
  const service = await serviceForTest({ handlers: [...handlers, Flaky], env: hook.env });
  const admin = service.as(ADMIN);
  await delivery(admin, await admin.run({ biz: "fruit", notify: "webhook" }));
  await admin.run({ biz: "flaky" });
  expect(await metricsOf(service)).toMatchObject({
    'tasks_ended_total{biz="fruit",status="succeeded"}': 1,
    'tasks_ended_total{biz="flaky",status="failed"}': 1,
    'task_retries_total{biz="flaky",cause="faulted"}': 2,
    'task_duration_seconds_count{biz="fruit"}': 1,
    'task_wait_seconds_count{biz="flaky"}': 1,
    'rows_total{biz="fruit",counter="rows"}': 3,
    'deliveries_total{channel="webhook"}': 1,
    'delivery_failures_total{channel="webhook"}': 1,
  });
});

it.each(["all", "api", "worker"] as const)("the role %s has open probes and guarded metrics", async (role) => {
  const token = "m".repeat(32);
  const service = await serviceForTest({ role, env: { TASKPORT_METRICS_TOKEN: token } });
  const statusOf = async (path: string, bearer?: string) =>
    (await fetch(service.url + path, { headers: bearer ? { authorization: `Bearer ${bearer}` } : {} })).status;
  expect([await statusOf("/healthz"), await statusOf("/readyz")]).toEqual([200, 200]);
  expect([await statusOf("/metrics"), await statusOf("/metrics", `${token}m`)]).toEqual([401, 401]);
  expect((await service.as(user()).get("/metrics")).status).toBe(403);
  expect(await statusOf("/metrics", token)).toBe(200);
  expect(await statusOf("/api/tasks", token)).toBe(role === "worker" ? 404 : 401);
});

it("a node is alive but not ready while its store or its database is gone", async () => {
  const service = await serviceForTest({ role: "idle" });
  const admin = service.as(ADMIN);
  const files = join(service.app.settings.dataDir, "files");
  await rm(files, { recursive: true, force: true });
  await writeFile(files, "not a folder");
  expect(await admin.get("/readyz")).toMatchObject({ status: 503, body: { database: "ok", store: "unavailable" } });
  await rm(files);
  await eventually(async () => expect((await admin.get("/readyz")).status).toBe(200));

  await service.app.database.close();
  await eventually(async () => expect((await admin.get("/readyz")).body.database).toBe("unavailable"));
  expect((await admin.get("/healthz")).status).toBe(200);
  const metrics = await metricsOf(service);
  expect(metrics.database_up).toBe(0);
  expect(metrics).not.toHaveProperty("oldest_wait_seconds");
});
