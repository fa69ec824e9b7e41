import { describe, expect, it } from "vitest";
import { DATABASES } from "../support/databases.js";
import { ADMIN, type Client, serviceForTest, user } from "../support/service.js";
import { handlers, movableClock } from "./fixtures.js";

const inboxOf = async (client: Client, query = "") => (await client.get(`/api/notifications${query}`)).body;

describe.each(DATABASES)("the inbox on $name", (database) => {
  it("has the outcome, the rows and a link by the time that the task is seen to end", async () => {
    const clock = movableClock();
    const service = await serviceForTest({ database, handlers, clock });
    const ann = service.as(user());
    const task = await ann.run({ biz: "fruit", notify: "inbox", locale: "zh", fileName: "果.csv", remark: "a\nb" });

    const { items, unread } = await inboxOf(ann);
    expect(unread).toBe(1);
    expect(items).toMatchObject([
      {
        type: "task.succeeded",
        subject: "导出“水果”已完成",
        lines: ["行数：3", "文件：果.csv", "备注：a b"],
        read: false,
      },
    ]);
    expect(await (await fetch(service.url + items[0].fileUrl)).text()).toContain("plum");
    expect(task.notify).toEqual({ type: "inbox", sent: true, time: expect.any(String) });
    const row = await service.app.database.sql`SELECT notify_status FROM dms_import_export_task`.first();
    expect(row).toEqual({ notify_status: 1 });

    clock.advance(8 * 24);
    expect((await inboxOf(ann)).items[0].fileUrl).toBeNull();
    clock.advance(90 * 24);
    await service.app.chores.runOnce("retention");
    expect(await inboxOf(ann)).toEqual({ items: [], next: null, unread: 0 });
  });

  it("is paged, counted and marked by its owner alone", async () => {
    const service = await serviceForTest({ database, handlers });
    const ann = service.as(user());
    const others = [user("bob"), user("ann", "m2"), user("Ann"), ADMIN].map(service.as);
    await ann.run({ biz: "errand" });
    await ann.run({ biz: "errand", notify: "inbox" });
    await ann.run({ biz: "errand", notify: "inbox", params: { fail: "No stock" } });
    const later = await ann.submit({ biz: "errand", notify: "inbox", runAt: "2999-01-01T00:00:00Z" });
    await ann.post(`/api/tasks/${later.taskNo}/cancel`);

    const first = await inboxOf(ann, "?limit=2");
    expect(first.items).toMatchObject([
      { subject: 'Job "errand" was cancelled' },
      { subject: 'Job "errand" failed', lines: ["Cause: No stock"] },
    ]);
    expect(await inboxOf(ann, `?cursor=${first.next}`)).toMatchObject({
      items: [{ type: "task.succeeded" }],
      next: null,
    });

    const markFirst = `/api/notifications/${first.items[0].id}/read`;
    for (const other of others) {
      expect((await inboxOf(other)).items).toEqual([]);
      expect((await other.post(markFirst)).status).toBe(404);
      await other.post("/api/notifications/read");
    }
    expect((await ann.get("/api/notifications/unread")).body).toEqual({ unread: 3 });
    for (const _ of [1, 2]) expect((await ann.post(markFirst)).body).toEqual({ unread: 2 });
    expect((await inboxOf(ann, "?unread=true")).items).toHaveLength(2);
    expect((await ann.post("/api/notifications/read")).body).toEqual({ unread: 0 });
  });

  it("never fails a task, even when it can't be written", async () => {
    const service = await serviceForTest({ database, handlers });
    await service.app.database.sql`DROP TABLE dms_notification`.run();
    const task = await service.as(user()).run({ biz: "fruit", notify: "inbox" });
    expect(task).toMatchObject({ status: "succeeded", notify: { sent: false } });
  });
});
