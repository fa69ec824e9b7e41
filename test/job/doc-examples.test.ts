import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { ADMIN, serviceForTest } from "../support/service.js";
import { workerOn, workerToken } from "./handlers.js";

it("runs the docs' local and remote jobs as they are written", async () => {
  const folder = await mkdtemp(join(tmpdir(), "taskport-docs-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  for (const page of ["jobs", "remote-workers"]) {
    const text = await readFile(new URL(`../../docs/${page}.md`, import.meta.url), "utf8");
    await mkdir(join(folder, page));
    await writeFile(join(folder, page, "index.ts"), /```ts\n(.*?)```/s.exec(text)[1]);
  }
  const service = await serviceForTest({ env: { TASKPORT_HANDLERS: folder } });
  const client = service.as(ADMIN);
  expect(await client.run({ biz: "find-primes", params: { upTo: 5000, wanted: 200 } })).toMatchObject({
    status: "closed",
    result: { last: 1223 },
    counters: { tried: 1222, found: 200 },
  });
  await client.submit({ biz: "screenshot", params: { url: "http://127.0.0.1/" } });
  expect(await workerOn(service, workerToken("screenshot")).next()).toMatchObject({ counters: { bytes: 0 } });
});
