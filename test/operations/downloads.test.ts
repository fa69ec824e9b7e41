import { describe, expect, it } from "vitest";
import { handlers, movableClock } from "../notify/fixtures.js";
import { DATABASES } from "../support/databases.js";
import { ADMIN, serviceForTest, user } from "../support/service.js";

describe.each(DATABASES)("the download record on $name", (database) => {
  it("says who fetched which file and when, and outlives the task", async () => {
    const clock = movableClock();
    const service = await serviceForTest({ database, handlers, clock });
    const [ann, admin] = [service.as(user()), service.as(ADMIN)];
    const task = await ann.run({ biz: "fruit", fileName: "果.csv" });
    const path = `/api/tasks/${task.taskNo}`;

    await ann.download(task);
    await (await fetch(service.url + task.file.url, { headers: { range: "bytes=2-5" } })).text();
    await (await fetch(service.url + (await admin.get(path)).body.file.url)).text();
    await ann.send(`${path}/file`, { method: "HEAD" });
    await service.as(user("bob")).get(`${path}/file`);

    const { items } = (await ann.get(`${path}/downloads`)).body;
    expect(items).toMatchObject([
      { via: "link", userId: "root", merchantId: null, range: null },
      { via: "link", userId: "ann", merchantId: "m1", range: "2-5" },
      { via: "token", userId: "ann", fileName: "果.csv", sha256: task.file.sha256, biz: "fruit" },
    ]);
    expect(items[0]).not.toHaveProperty("address");
    expect(Date.parse(items[2].time)).toBeGreaterThanOrEqual(Date.parse(task.finishTime));

    const pruneAfter = async (days: number) => {
      clock.advance(days * 24);
      for (const chore of ["retention", "downloads"]) await service.app.chores.runOnce(chore);
    };
    await pruneAfter(100);
    expect((await admin.get(path)).status).toBe(404);
    const first = (await admin.get("/api/downloads?userId=ann&limit=1")).body;
    expect(first.items).toMatchObject([{ via: "link", address: "127.0.0.1" }]);
    const rest = (await admin.get(`/api/downloads?userId=ann&cursor=${first.next}`)).body;
    expect(rest).toMatchObject({ items: [{ via: "token" }], next: null });
    await pruneAfter(300);
    expect((await admin.get("/api/downloads")).body.items).toEqual([]);
  });
});
