import { describe, expect, it } from "vitest";
import { DATABASES } from "../support/databases.js";
import { serviceForTest, user } from "../support/service.js";
import { remoteOf, workerOn } from "./handlers.js";

const WORKERS = 20;
const AT_ONCE = 10;

describe.each(DATABASES)("on $name", (database) => {
  const total = database.name === "mysql" ? 5000 : 300;

  it(`20 workers drain one merchant's ${total} tasks in priority order, each once, with exact counters`, async () => {
    const options = { handlers: [remoteOf()], role: "api", env: { TASKPORT_LEASE_SECONDS: "120" } };
    const first = await serviceForTest({ database, ...options });
    const nodes = [first, await serviceForTest({ beside: first, ...options })];
    const owner = first.as(user());
    const requests = Array.from({ length: total }, (_, at) => ({
      biz: "crawl",
      priority: 1 + ((at * 7) % 10),
      params: { depth: at },
    }));
    for (let at = 0; at < total; at += 1000)
      await owner.post("/api/tasks/batch", { tasks: requests.slice(at, at + 1000) });

    const claims = [];
    let tick = 0;
    const work = async (number) => {
      const worker = workerOn(nodes[number % 2]);
      for (;;) {
        const asked = tick++;
        const tasks = await worker.claim({ limit: AT_ONCE, waitSeconds: 0.3, worker: `w${number}` });
        if (tasks.length === 0) return;
        claims.push({ asked, answered: tick++, tasks });
        for (const task of tasks) {
          const beat = { seq: 1, counters: { pages: 1 }, checkpoint: 1 };
          if (task.params.depth % 20 === 0) await Promise.all([1, 2].map(() => worker.report(task, "heartbeat", beat)));
          const ended = await worker.report(task, "complete", { counters: { pages: 2, found: task.params.depth } });
          expect(ended.body.status).toBe("succeeded");
        }
      }
    };
    await Promise.all(Array.from({ length: WORKERS }, (_, number) => work(number)));

    const held = claims.flatMap(({ tasks }) => tasks);
    expect(held).toHaveLength(total);
    expect(new Set(held.map(({ taskNo }) => taskNo)).size).toBe(total);
    // Claims that overlap in time have no order. One that starts after another's answer never gets a more urgent task.
    const priorities = ({ tasks }) => tasks.map(({ priority }) => priority);
    const overtaken = claims.filter((later) =>
      claims.some((one) => one.answered < later.asked && Math.max(...priorities(one)) > Math.min(...priorities(later))),
    );
    expect(overtaken).toEqual([]);
    expect((await owner.get("/api/stats")).body.total).toMatchObject({
      statuses: { succeeded: total, pending: 0, running: 0 },
      counters: { pages: 2 * total, found: (total * (total - 1)) / 2 },
    });
  }, 180_000);
});
