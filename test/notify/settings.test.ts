import { describe, expect, it } from "vitest";
import { contactOf } from "../../src/notify/contact.js";
import { serviceForTest, user } from "../support/service.js";
import { handlers, PUBLIC_URL, WEBHOOK_SECRET } from "./fixtures.js";

const mail = {
  TASKPORT_PUBLIC_URL: PUBLIC_URL,
  TASKPORT_SMTP_URL: "smtp://127.0.0.1:2525",
  TASKPORT_MAIL_FROM: "Taskport <tasks@example.com>",
};

describe("asking for a channel", () => {
  it("is a 400 if it isn't set up, or for email with no address", async () => {
    const service = await serviceForTest({ handlers, env: mail, role: "idle" });
    const submit = (notify: string, claims = {}, more = {}) =>
      service.as(user("ann", "m1", claims)).post("/api/tasks", { biz: "errand", notify, ...more });

    for (const notify of ["dingtalk", "webhook", "email", "pigeon"])
      expect((await submit(notify)).body).toMatchObject({ status: 400, errors: [{ field: "notify" }] });
    expect((await submit("email", {}, { email: "ann@example.com" })).status).toBe(400);
    expect((await submit("email", { email: "ann@example.com" })).status).toBe(202);
    expect((await service.as(user()).get("/api/notifications/channels")).body.items).toMatchObject([
      { type: "inbox", available: true, reason: null },
      { type: "email", available: false, reason: { en: expect.stringContaining('"email" claim') } },
      { type: "dingtalk", available: false },
      { type: "webhook", available: false },
    ]);
  });

  it.each([
    { email: "ann@example.com, eve@example.com" },
    { email: "ann@example.com\r\nBcc: eve@example.com" },
    { email: ["ann@example.com"] },
    { email: "ann@example.com", email_verified: false },
  ])("takes no address from the claims %j", (claims) => {
    expect(contactOf(user("ann", "m1", claims)).emails).toEqual([]);
  });

  it.each([
    "+86 138 0013 8000",
    "+86-138-0013-8000",
    "138-0013-8000",
    "0086 13800138000",
    "8613800138000",
    13800138000,
  ])("reads the mobile number %j", (phone_number) => {
    expect(contactOf(user("ann", "m1", { phone_number })).mobile).toBe("13800138000");
  });
});

it.each([
  [{ ...mail, TASKPORT_PUBLIC_URL: "" }, "TASKPORT_PUBLIC_URL: is required for the links"],
  [{ ...mail, TASKPORT_MAIL_FROM: "" }, "TASKPORT_SMTP_URL: needs TASKPORT_MAIL_FROM"],
  [{ ...mail, TASKPORT_MAIL_FROM: "Taskport" }, "TASKPORT_MAIL_FROM: must look like"],
  [{ TASKPORT_WEBHOOK_URL: "http://127.0.0.1/hook" }, "needs TASKPORT_WEBHOOK_SECRET"],
  [{ TASKPORT_WEBHOOK_SECRET: "whsec_c2hvcnQ=" }, "24 to 64 bytes"],
  [{ TASKPORT_WEBHOOK_URL: "http://a:b@127.0.0.1/", TASKPORT_WEBHOOK_SECRET: WEBHOOK_SECRET }, "no user name"],
  [{ TASKPORT_DINGTALK_URL: "robot" }, "TASKPORT_DINGTALK_URL: must be an http"],
  [{ TASKPORT_ALERT_CHANNELS: "inbox, dingtalk" }, "needs TASKPORT_DINGTALK_URL"],
  [{ TASKPORT_ALERT_EMAIL: "ops@example.com" }, "needs TASKPORT_SMTP_URL"],
  [{ ...mail, TASKPORT_ALERT_CHANNELS: "email" }, "needs TASKPORT_ALERT_EMAIL"],
])("a channel that is half set up stops the start: %#", async (env, message) => {
  await expect(serviceForTest({ env })).rejects.toThrow(message);
});
