import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { lacks } from "../support/needs.js";
import { startMailpit } from "../support/servers.js";
import { serviceForTest, user } from "../support/service.js";
import { delivery, handlers, PUBLIC_URL } from "./fixtures.js";

const mailingTo = (url: string) =>
  serviceForTest({
    handlers,
    env: { TASKPORT_PUBLIC_URL: PUBLIC_URL, TASKPORT_SMTP_URL: url, TASKPORT_MAIL_FROM: "任务 <tasks@example.com>" },
  });
const ANN = user("ann", "m1", { email: "ann@example.com" });

describe.skipIf(lacks("mailpit"))("email", () => {
  let mailpit: Awaited<ReturnType<typeof startMailpit>>;
  beforeAll(async () => {
    mailpit = await startMailpit();
  });
  afterAll(() => mailpit.remove());
  const latestMail = async () => JSON.parse(await (await fetch(`${mailpit.apiUrl}/message/latest`)).text());

  it("goes to the token's address alone, with names as text and a link that works", async () => {
    const service = await mailingTo(mailpit.url);
    const ann = service.as(ANN);
    const task = await ann.run({
      biz: "fruit",
      notify: "email",
      locale: "zh",
      timezone: "Asia/Shanghai",
      fileName: "<img src=x>果.csv",
      remark: '"hi"\r\nBcc: eve@example.com',
    });
    await delivery(ann, task);

    const mail = await latestMail();
    expect(mail).toMatchObject({
      From: { Name: "任务", Address: "tasks@example.com" },
      To: [{ Address: "ann@example.com" }],
      Bcc: [],
      Subject: "导出“水果”已完成",
    });
    expect(mail.HTML).toContain("<p>文件：&lt;img src=x&gt;果.csv</p>");
    expect(mail.HTML).toContain("<p>备注：&quot;hi&quot; Bcc: eve@example.com</p>");
    expect(mail.Text).toMatch(/行数：3[\s\S]*链接有效期至：\d{4}-\d\d-\d\d \d\d:\d\d \(Asia\/Shanghai\)/);
    expect(mail.Text).toContain(`${PUBLIC_URL}/#/tasks/${task.taskNo}`);
    const link = /下载：(\S+)/.exec(mail.Text)?.[1] ?? "";
    expect(await (await fetch(link.replace(PUBLIC_URL, service.url))).text()).toContain("plum");
  });

  it("waits for a mail server that is down", async () => {
    const ann = (await mailingTo(mailpit.url)).as(ANN);
    await mailpit.stop();
    const task = await ann.run({ biz: "errand", notify: "email", params: { fail: "No <b>stock</b>" } });
    await delivery(ann, task, { status: "pending", error: "The mail server could not be reached (ESOCKET)" });
    await mailpit.start();
    await delivery(ann, task);
    expect((await latestMail()).HTML).toContain("Cause: No &lt;b&gt;stock&lt;/b&gt;");
  });
});

it.each([
  ["RCPT", 550, "failed", "address"],
  ["RCPT", 451, "pending", "address"],
  ["MAIL", 530, "pending", "service"],
])("a mail server that answers %s with %i leaves the mail %s", async (command, code, status, what) => {
  const server = createServer((socket) => {
    socket.on("error", () => {}).write("220 ready\r\n");
    socket.on("data", (line) =>
      socket.write(String(line).startsWith(command) ? `${code} says relay.internal\r\n` : "250 ok\r\n"),
    );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const ann = (await mailingTo(`smtp://127.0.0.1:${(server.address() as AddressInfo).port}`)).as(ANN);
  const task = await ann.run({ biz: "errand", notify: "email" });
  await delivery(ann, task, { status, error: `The mail server refused the ${what} (SMTP ${code})` });
});
