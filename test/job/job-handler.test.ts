import { once } from "node:events";
import { describe, expect, it } from "vitest";
import { ErrorType, TaskError } from "../../src/index.js";
import { DATABASES } from "../support/databases.js";
import { ADMIN, eventually, serviceForTest, user } from "../support/service.js";
import { jobOf, read } from "./handlers.js";

const atTen = { threshold: () => ({ counter: "items", max: 10 }) };

describe.each(DATABASES)("a job on $name", (database) => {
  const run = async (job, declared = {}) =>
    (await serviceForTest({ database, handlers: [jobOf(job, declared)] })).as(ADMIN).run({ biz: "job" });

  it("stores its result, counters and progress", async () => {
    const task = await run((ctx) => {
      ctx.count("items", 2);
      ctx.count("items");
      ctx.progress(3, 3);
      return { text: "完成 🎉", list: [1, null] };
    });
    expect(task).toMatchObject({
      kind: "job",
      status: "succeeded",
      result: { text: "完成 🎉", list: [1, null] },
      counters: { items: 3, other: 0 },
      progress: { done: 3, total: 3 },
    });
  });

  it("goes on from its checkpoint after a fault, and counts nothing twice", async () => {
    const seen = [];
    const task = await run(async (ctx) => {
      for (let at = ctx.checkpoint ?? 0; at < 5; at++) {
        ctx.count("items");
        if (seen.push(at) === 4) throw new TaskError("Try again", { retry: true });
        await ctx.save(at + 1);
      }
    });
    expect(seen).toEqual([0, 1, 2, 3, 3, 4]);
    expect(task).toMatchObject({ status: "succeeded", result: null, counters: { items: 5 } });
  });

  it("commits rows, counters and the checkpoint together or not at all", async () => {
    const task = await run(async (ctx) => {
      await ctx.sql`CREATE TABLE written (n INT)`.run();
      for (const n of [1, 20, 3]) {
        const commit = ctx.commit(async (tx) => {
          await tx`INSERT INTO written VALUES (${n})`.run();
          ctx.count("items", n);
          if (n === 20) throw new Error("Rolled back");
          return n;
        });
        await commit.catch(() => {});
      }
      return { rows: await ctx.sql`SELECT n FROM written ORDER BY n`.rows(), checkpoint: ctx.checkpoint };
    }, atTen);
    expect(task).toMatchObject({
      status: "succeeded",
      result: { rows: [{ n: 1 }, { n: 3 }], checkpoint: 3 },
      counters: { items: 4 },
    });
  });

  it("closes at its threshold, with the time and what it returned", async () => {
    const task = await run(async (ctx) => {
      while (!ctx.signal.aborted) {
        ctx.count("items", 4);
        await ctx.save(ctx.counters.items);
      }
      return "enough";
    }, atTen);
    expect(task).toMatchObject({ status: "closed", result: "enough", counters: { items: 12 }, error: null });
    expect(Date.parse(task.finishTime)).toBeGreaterThanOrEqual(Date.parse(task.startTime));
  });

  it("is resumed, not taken for finished, when it returns early on a shutdown", async () => {
    const Job = jobOf(async (ctx) => {
      if (ctx.checkpoint) return `resumed at ${ctx.checkpoint}`;
      ctx.count("items");
      await ctx.save("halfway");
      if (!ctx.signal.aborted) await once(ctx.signal, "abort");
      return "half a result";
    });
    const first = await serviceForTest({ database, handlers: [Job] });
    const task = await first.as(user()).submit({ biz: "job" });
    await eventually(async () => expect((await read(first.as(user()), task)).counters.items).toBe(1));
    await first.stop();
    const second = await serviceForTest({ beside: first, handlers: [Job] });
    expect(await second.as(user()).until(task)).toMatchObject({ result: "resumed at halfway", counters: { items: 1 } });
  });
});

describe("a job", () => {
  const run = async (job, declared = {}) =>
    (await serviceForTest({ handlers: [jobOf(job, declared)] })).as(ADMIN).run({ biz: "job" });

  it.each([
    ["counts on", (ctx) => Array.from({ length: 100 }, () => ctx.count("items"))],
    ["never returns", (ctx) => new Promise(() => ctx.count("items", 10))],
  ])("closes at its threshold even if it %s", async (_, job) => {
    expect(await run(job, atTen)).toMatchObject({ status: "closed", counters: { items: 10 } });
  });

  it.each([
    [
      "an undeclared counter",
      (ctx) => ctx.count("itmes"),
      /"itmes" is not a declared counter \(declared: items, other/,
    ],
    ["a negative step", (ctx) => ctx.count("items", -1), /whole number from 0, not -1/],
    ["a fractional step", (ctx) => ctx.count("items", 0.5), /whole number from 0/],
    ["a result that is not JSON", () => 1n, /BigInt/],
  ])("fails at once on %s", async (_, job, cause) => {
    const { status, attempts } = await run(job);
    expect([status, attempts.length]).toEqual(["failed", 1]);
    expect(attempts[0].detail).toMatch(cause);
  });

  it.each([
    ["result", () => "字".repeat(100_000)],
    ["checkpoint", (ctx) => ctx.save("x".repeat(300_000))],
  ])("fails, and says why, on an oversized %s", async (part, job) => {
    const { error } = await run(job);
    expect(error).toEqual({ type: ErrorType.data, message: `The job's ${part} is larger than 262144 bytes of JSON` });
  });

  it("fails when its threshold names no counter, rather than run for ever", async () => {
    const task = await run(() => {}, { threshold: () => ({ counter: "itmes", max: 1 }) });
    expect(task.attempts[0].detail).toMatch(/threshold's "itmes" is not a declared counter/);
  });

  it("is refused at start for a counter's name that can't be stored", async () => {
    await expect(run(() => {}, { counters: ["two words"] })).rejects.toThrow(/"two words" must start with a letter/);
  });

  it("is told of a cancel through its signal", async () => {
    let aborted: Promise<unknown> | undefined;
    const Job = jobOf((ctx) => {
      aborted = once(ctx.signal, "abort");
      return aborted;
    }, atTen);
    const client = (await serviceForTest({ handlers: [Job] })).as(user());
    const task = await client.submit({ biz: "job" });
    await eventually(() => expect(aborted).toBeDefined());
    await client.post(`/api/tasks/${task.taskNo}/cancel`);
    await aborted;
    expect((await read(client, task)).status).toBe("cancelled");
  });
});
