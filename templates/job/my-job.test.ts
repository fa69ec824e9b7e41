import { startTaskport } from "taskport/testing";
import { afterAll, expect, it } from "vitest";

const taskport = await startTaskport({ handlers: [new URL(".", import.meta.url)] });
afterAll(() => taskport.close());

const request = { biz: "my-job", params: { names: ["Ann", "Bo", "Cy", "Di"] } };

it("greets everybody", async () => {
  expect(await taskport.run(request)).toMatchObject({ status: "succeeded", counters: { greeted: 4 } });
});

it("greets nobody twice after an interruption", async () => {
  const task = await taskport.run(request, { interruptAfter: 2 });
  expect(task).toMatchObject({ status: "succeeded", counters: { greeted: 4 } });
});
