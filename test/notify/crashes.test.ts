import { describe, expect, it, onTestFinished } from "vitest";
import { DATABASES, type DatabaseKind } from "../support/databases.js";
import { startNode } from "../support/processes.js";
import { eventually, handlerFolder, serviceForTest, user } from "../support/service.js";
import { delivery, never, startWebhook } from "./fixtures.js";

/** A process that has ended a task, and is waiting for the webhook's answer. */
async function nodeInMidSend(database: DatabaseKind | undefined, leaseSeconds: string) {
  const hook = await startWebhook();
  hook.script.push(never);
  const env = { ...hook.env, TASKPORT_HANDLERS: handlerFolder("orders"), TASKPORT_LEASE_SECONDS: leaseSeconds };
  const survivor = await serviceForTest({ database, env, role: "idle" });
  const node = await startNode(survivor.env, "worker");
  onTestFinished(async () => void (await node.kill()));
  const ann = survivor.as(user());
  const task = await ann.run({ biz: "order-export", fileType: "csv", notify: "webhook" });
  await eventually(() => expect(hook.received).toHaveLength(1));
  return { hook, survivor, node, ann, task };
}

describe.each(DATABASES)("on $name", (database) => {
  it("a kill between a task's end and its delivery loses no notification", async () => {
    const { hook, survivor, node, ann, task } = await nodeInMidSend(database, "2");
    await survivor.app.chores.runOnce("notify-webhook");
    expect(hook.received).toHaveLength(1);

    await node.kill();
    survivor.app.start("api");
    await delivery(ann, task);
    expect((await ann.until(task)).notify.sent).toBe(true);
    const [id, ...repeats] = hook.received.map(({ headers }) => headers["webhook-id"]);
    expect(repeats).toEqual([id]);
  });
});

it("a shutdown hands a notification back, without waiting for its lease", async () => {
  const { survivor, node, ann, task } = await nodeInMidSend(undefined, "600");
  expect(await node.stop()).toBe(0);
  await survivor.app.chores.runOnce("notify-webhook");
  await delivery(ann, task, { status: "sent", attempts: 1 });
});
