import { merchantUser } from "taskport/testing";
import { describe, expect, it } from "vitest";
import { DATABASES } from "../../support/databases.js";
import { amazonForTest, failed, feed, issue, item, RESET } from "./support.js";

describe.each(DATABASES)("Amazon's listing results on $name", (kind) => {
  it("open one task for a shop, in either shape and for any of the three codes", async () => {
    const { report, release, held } = await amazonForTest(kind);
    for (const body of [
      item("a", [issue("90220"), issue("8572")]),
      [item("b", [], "ACCEPTED"), item("c", [issue("8566")])],
      feed("d", [{ severity: "ERROR", message: "no code" }, issue("8571")]),
      feed("e", [], { items: [{ sku: "X" }, { sku: "Y", issues: [issue("8571")] }] }),
    ]) {
      expect((await report(body)).body).toMatchObject({ held: true, opened: [{ shopId: "s1", foundBy: "report" }] });
      for (const code of ["8572", "8571", "8566"])
        expect((await report(item(crypto.randomUUID(), [issue(code)]))).body.opened).toEqual([]);
      expect(await held()).toEqual(["s1"]);
      expect((await release()).body.released).toMatchObject([{ status: "released", releaseUser: "test-admin" }]);
    }
  });

  it("open nothing for warnings, other codes or a preview", async () => {
    const { report, tasks } = await amazonForTest(kind);
    for (const body of [
      item("a", [issue("8571", "WARNING")], "ACCEPTED"),
      item("b", [issue("8571", "WARNING"), issue("85710")]),
      item("c", [issue()], "VALID"),
      feed("d", [issue("8571", "INFO"), { ...issue("1"), message: "8571" }]),
    ]) {
      expect(await report(body)).toMatchObject({ status: 200, body: { opened: [], held: false } });
    }
    expect(await tasks()).toEqual([]);
  });

  it("are a 400 that names the field, and change nothing, when malformed", async () => {
    const { report, tasks } = await amazonForTest(kind);
    for (const [field, body] of [
      ["issues.1.severity", feed("a", [issue(), issue("8571", "FATAL")])],
      ["header.feedId", { ...feed("a"), header: {} }],
      ["issues", { ...item("a"), issues: "8571" }],
      ["1.status", [item("a"), item("b", [], "FAILED")]],
      ["sku", {}],
      ["", undefined],
    ]) {
      const reply = await report(body);
      expect([reply.status, reply.body.errors[0].field]).toEqual([400, field]);
    }
    expect(await tasks()).toEqual([]);
    expect((await report(feed("a"))).body.held).toBe(true);
  });

  it("change nothing more when they come again, also after a release or the reset", async () => {
    const { report, release, tasks, clock } = await amazonForTest(kind);
    const again = async () => {
      for (const body of [feed("first"), item("while held")]) await report(body);
      return (await tasks()).map(({ status }) => status);
    };
    await again();
    expect(await again()).toEqual(["open"]);
    await release();
    clock.advance({ minutes: 1 });
    expect(await again()).toEqual(["released"]);
    clock.set(RESET);
    expect(await again()).toEqual(["released"]);
  });

  it("don't hold a shop when they arrive late and say that they are from before the release", async () => {
    const { report, release, clock } = await amazonForTest(kind);
    await report(feed("a"));
    await release();
    clock.advance({ hours: 1 });
    expect((await report(feed("b"), "s1", "?occurredAt=2026-03-04T12:00:00Z")).body.held).toBe(false);
    for (const time of ["2026-03-04T20:00:00+08:00", "0001-01-01T00:00:00Z"])
      expect((await report(feed(time), "s1", `?occurredAt=${time}`)).body.held).toBe(false);
    expect((await report(feed("c"), "s1", "?occurredAt=2026-03-04T12:30:00Z")).body.held).toBe(true);
  });

  it("are a 404 for another merchant's shop, whose tasks and listings stay hidden", async () => {
    const { report, call, addListing, held } = await amazonForTest(kind);
    for (const shop of ["s3", "S1", "none"]) expect((await report(item("a"), shop)).status).toBe(404);
    expect(await held()).toEqual([]);
    await report(item("a"));
    await addListing("s2");
    for (const as of [merchantUser("m2"), merchantUser("")]) {
      for (const path of ["/error-tasks", "/error-tasks?merchantId=m1", "/listings-to-submit?merchantId=m1"])
        expect((await call("GET", path, undefined, as)).body.items).toEqual([]);
    }
    expect((await call("POST", "/shops/s1/release")).status).toBe(403);
  });

  it("hold a shop's listings until the weekly reset, by its day, time and zone", async () => {
    const env = {
      TASKPORT_AMAZON_RESET_DAY: "Sunday",
      TASKPORT_AMAZON_RESET_TIME: "8:30",
      TASKPORT_AMAZON_RESET_TIMEZONE: "America/Los_Angeles",
    };
    const { report, call, addListing, clock, tasks } = await amazonForTest(kind, { env });
    for (const shop of ["s1", "s2", "s3"]) await addListing(shop);
    const toSubmit = async (query = "") => (await call("GET", `/listings-to-submit${query}`)).body;
    await report(item("a"));
    // The clocks there go forward earlier that morning.
    const nextReset = "2026-03-08T15:30:00.000Z";
    clock.set(new Date(Date.parse(nextReset) - 1));
    expect(await toSubmit()).toMatchObject({ items: [{ shopId: "s2" }], heldShops: ["s1"], nextReset });
    clock.set(nextReset);
    const first = await toSubmit("?limit=1");
    expect(first).toMatchObject({ items: [{ shopId: "s1" }], heldShops: [] });
    expect(await toSubmit(`?limit=1&cursor=${first.next}`)).toMatchObject({ items: [{ shopId: "s2" }], next: null });

    expect((await report(item("b"))).body.opened).toHaveLength(1);
    expect(await tasks()).toMatchObject([{ status: "open" }, { status: "reset", closeTime: nextReset }]);
  });

  it("leave one open task when 50 race each other and a scan", async () => {
    const { report, scan, addListing, tasks, call } = await amazonForTest(kind);
    await addListing("s1", failed("2026-03-03T12:00:00Z"));
    await call("GET", "/error-tasks");
    const reports = Array.from({ length: 50 }, (_, at) => item(`r${at}`, [issue(["8572", "8571", "8566"][at % 3])]));
    const [scanned, ...replies] = await Promise.all([scan(), ...reports.map((body) => report(body))]);
    expect(scanned.status).toBe("succeeded");
    expect(replies.map(({ status, body }) => [status, body.held])).toEqual(Array(50).fill([200, true]));
    expect(await tasks()).toMatchObject([{ shopId: "s1", status: "open" }]);
  });
});

describe("a full feed's report", () => {
  it("is taken with 25,000 failed messages", async () => {
    const { report } = await amazonForTest(undefined);
    const issues = Array.from({ length: 25_000 }, (_, at) => ({ ...issue(), messageId: at + 1, sku: `SKU-${at}` }));
    expect((await report(feed("big", issues))).body.opened).toMatchObject([{ sku: "SKU-0" }]);
  });
});
