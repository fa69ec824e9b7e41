import { describe, expect, it } from "vitest";
import { firstTasksOf } from "../../src/tasks/deal.js";
import { DATABASES } from "../support/databases.js";
import { user } from "../support/service.js";
import { gate, job, queueOn } from "./queue.js";

const of = (merchantId: string) => user("ann", merchantId);
const merchantsOf = (tasks) => tasks.map(({ owner }) => owner.merchantId);
const idsOf = (tasks) => tasks.map(({ id }) => id);
const lane = (merchant_id: string, biz_type = 1) => ({ merchant_id, biz_type });

describe.each(DATABASES)("claims on $name", (kind) => {
  const queue = queueOn(kind);

  const oneByOne = async (count: number) => {
    const tasks = [];
    while (tasks.length < count) tasks.push(...(await queue.claim()));
    return tasks;
  };

  it("starts a merchant's tasks by priority and then by age, whatever their biz type", async () => {
    const tasks = [];
    for (const [biz, priority] of [
      ["job", 5],
      ["other", 10],
      ["other", 1],
      ["job", 2],
      ["other", 5],
      ["job", 1],
    ])
      tasks.push(await queue.submit(job(undefined, { biz, priority })));
    expect(idsOf(await oneByOne(6))).toEqual([2, 5, 3, 0, 4, 1].map((at) => tasks[at].id));
  });

  it("gives merchants equal turns, whatever their priorities and however many biz types they use", async () => {
    await queue.submitMany(10, job(undefined, { priority: 1 }), of("m1"));
    await queue.submitMany(10, job(undefined, { priority: 1, biz: "other" }), of("m1"));
    await queue.submitMany(10, job(undefined, { priority: 10 }), of("m2"));
    await queue.submitMany(10, job(), of("m3"));
    const two = ["m1", "m1", "m2", "m2", "m3", "m3"];
    expect(merchantsOf(await queue.claim(6)).sort()).toEqual(two);
    expect(merchantsOf(await oneByOne(6)).sort()).toEqual(two);
  });

  it("gives only the biz types, and the merchant, that were asked for", async () => {
    await queue.submit(job(), of("m1"));
    await queue.submit(job(undefined, { biz: "other" }), of("m2"));
    const wanted = await queue.submit(job(undefined, { biz: "other" }), of("m1"));
    expect(idsOf(await queue.claim(5, { bizTypes: [2], merchantId: "m1" }))).toEqual([wanted.id]);
    expect(await queue.claim(5, { bizTypes: [2], merchantId: "M2" })).toEqual([]);
  });

  it("holds a task back until its runAt, without holding back those behind it", async () => {
    const later = await queue.submit(job(undefined, { priority: 1, runAt: new Date(Date.now() + 3_600_000) }));
    const now = await queue.submit();
    expect(idsOf(await queue.claim(5))).toEqual([now.id]);
    queue.pass(3_500_000);
    expect(await queue.claim(5)).toEqual([]);
    queue.pass(100_000);
    expect(idsOf(await queue.claim(5))).toEqual([later.id]);
  });

  it("never starts a cancelled task, and forgets its empty lane", async () => {
    const [, second] = await queue.submitMany(2);
    await queue.claim();
    await queue.app.lifecycle.cancel(second.id, user());
    expect(await queue.claim()).toEqual([]);
    expect(await queue.sql`SELECT 1 FROM dms_task_lane`.count()).toBe(0);
  });

  it("gives each task to one of several racing nodes, and strands none while submits and cancels race too", async () => {
    const nodes = await Promise.all([1, 2, 3].map(() => queue.node()));
    const claimed = [];
    const wanted = new Set();
    let submitting = true;
    const claiming = nodes.map(async (node, at) => {
      for (let last = false; !last; await new Promise(setImmediate)) {
        const finished = !submitting;
        const tasks = await queue.claim(1 + at * 3, {}, node);
        claimed.push(...tasks);
        last = finished && tasks.length === 0;
      }
    });
    const submit = async (merchant: string) => {
      for (let round = 0; round < 15; round++) {
        const request = job(undefined, { biz: round % 2 ? "job" : "other" });
        const [first, ...others] = await queue.submitMany(1 + (round % 4), request, of(merchant));
        await queue.app.lifecycle.cancel(first.id, user());
        for (const { id } of others) wanted.add(id);
      }
    };
    await Promise.all(["m1", "m2", "m3"].map(submit)).finally(() => {
      submitting = false;
    });
    await Promise.all(claiming);
    claimed.push(...(await queue.claim(100)));
    expect(new Set(idsOf(claimed)).size).toBe(claimed.length);
    expect(new Set(idsOf(claimed).filter((id) => wanted.has(id)))).toEqual(wanted);
  });

  it("keeps racing nodes within the caps, and fills a place that comes free", async () => {
    const nodes = await Promise.all([1, 2, 3].map(() => queue.node()));
    for (const merchant of ["m1", "m2", "m3"])
      for (const biz of ["capped", "job"]) await queue.submitMany(12, job(undefined, { biz }), of(merchant));
    const caps = { perMerchant: 3, perBizType: new Map([[3, 2]]) };
    let running = [];
    for (let round = 0; round < 4; round++) {
      while (running.length < 9)
        running.push(...(await Promise.all(nodes.map((node) => queue.claim(4, { caps }, node)))).flat());
      expect(await queue.claim(4, { caps })).toEqual([]);
      expect(merchantsOf(running).sort().join()).toBe("m1,m1,m1,m2,m2,m2,m3,m3,m3");
      expect(running.filter(({ bizType }) => bizType === 3).length).toBeLessThanOrEqual(2);
      for (const task of running.slice(0, 4)) await queue.settle(task, { type: "succeeded" });
      running = running.slice(4);
    }
  });

  it("starts another merchant's task next, with 10,000 of one merchant queued, and sorts nothing to find it", async () => {
    await queue.submitMany(10_000, job(undefined, { priority: 1 }), of("m1"));
    await oneByOne(2);
    await queue.submit(job(undefined, { priority: 10 }), of("m2"));
    expect(merchantsOf(await oneByOne(2))).toContain("m2");

    const { sql } = queue;
    await (kind.name === "sqlite" ? sql`ANALYZE` : sql`ANALYZE TABLE dms_import_export_task`).run();
    const first = firstTasksOf(
      sql.dialect,
      new Map([
        [lane("m1"), 8],
        [lane("m2"), 8],
      ]),
    );
    const plan = JSON.stringify(
      await (kind.name === "sqlite" ? sql`EXPLAIN QUERY PLAN ${first}` : sql`EXPLAIN ${first}`).rows(),
    );
    expect(plan).toContain("dms_task_queue");
    expect(plan).not.toMatch(/filesort|temporary|TEMP B-TREE/i);
  });

  /** Holds the locks that `work` takes while `meanwhile` runs, as a worker that froze would. */
  const whileHolding = async (work, meanwhile) => {
    const other = await queue.node();
    const [held, release] = [gate(), gate()];
    const holding = other.database.transaction(async (sql) => {
      await work(sql).finally(held.open);
      await release.opened;
    });
    await held.opened;
    await meanwhile().finally(release.open);
    await holding;
  };

  // SQLite has one lock, on the whole file.
  if (kind.name === "sqlite") return;

  it.each([[["m1"]], [["m1", "m2"]]])("locks the first tasks of %j and no others", async (merchants) => {
    const tasks = [];
    for (const merchant of merchants) tasks.push(await queue.submitMany(5, job(), of(merchant)));
    await queue.claim(1, { bizTypes: [2] });
    await whileHolding(
      (sql) => sql`${firstTasksOf(sql.dialect, new Map(merchants.map((id) => [lane(id), 2])))}`.rows(),
      async () =>
        expect(new Set(idsOf(await queue.claim(20)))).toEqual(new Set(idsOf(tasks.flatMap((own) => own.slice(2))))),
    );
  });

  it("serves other merchants while a frozen worker holds the one at the head of the line", async () => {
    for (const merchant of ["m1", "m2"]) {
      await queue.submit(job(), of(merchant));
      await queue.claim(1, { bizTypes: [2] });
    }
    await whileHolding(
      async (sql) => {
        await sql`${firstTasksOf(sql.dialect, new Map([[lane("m1"), 1]]))}`.rows();
        await sql`SELECT 1 FROM dms_task_lane WHERE merchant_id = 'm1' AND biz_type = 1 FOR UPDATE`.rows();
      },
      async () => expect(merchantsOf(await queue.claim())).toEqual(["m2"]),
    );
  });

  it("is not held up by a submit whose transaction is still open", async () => {
    const committed = await queue.submit();
    await whileHolding(
      (sql) => queue.app.submit(user(), job(), { tx: sql.manager }),
      async () => expect(idsOf(await queue.claim(5))).toEqual([committed.id]),
    );
    expect(await queue.claim(5)).toHaveLength(1);
  });
});
