import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import cors from "@fastify/cors";
import helmet from "@fastify/helmet";
import rateLimit from "@fastify/rate-limit";
import Fastify from "fastify";
import { pino } from "pino";
import { chromium } from "playwright-core";
import { taskportPlugin } from "taskport";
import { describe, expect, it, onTestFinished } from "vitest";
import { handlers } from "../notify/fixtures.js";
import { lacks, program } from "../support/needs.js";
import { ADMIN, clientOf, handlerFolder, serviceForTest, user } from "../support/service.js";

const BAD_TOKEN = { authorization: "Bearer not-a-token" };

async function statusesOf(times: number, send: () => Promise<{ status: number }>) {
  const statuses = [];
  for (let count = 0; count < times; count++) statuses.push((await send()).status);
  return statuses;
}

describe("limits", () => {
  it("turn away a caller who is over the rate, and nobody else", async () => {
    const service = await serviceForTest({ env: { TASKPORT_REQUESTS_PER_MINUTE: "3" } });
    const list = (principal = user()) => service.as(principal).get("/api/tasks");
    expect(await statusesOf(4, list)).toEqual([200, 200, 200, 429]);
    const refused = await list();
    expect(refused.body).toMatchObject({ status: 429, detail: expect.stringContaining("More than 3 requests") });
    expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(30);
    expect([(await list(user("bob"))).status, (await list(user("ann", "m2"))).status]).toEqual([200, 200]);
  });

  it.each([
    ["", 429],
    ["loopback", 401],
  ])("count failed sign-ins by address, trusting the proxies %j", async (proxies, forAnotherClient) => {
    const env = { TASKPORT_AUTH_FAILURES_PER_MINUTE: "2", TASKPORT_TRUSTED_PROXIES: proxies };
    const service = await serviceForTest({ env });
    const from = (address: string, path = "/api/tasks", headers: object = BAD_TOKEN) =>
      fetch(service.url + path, { headers: { ...headers, "x-forwarded-for": address } });
    expect(await statusesOf(3, () => from("192.0.2.1"))).toEqual([401, 401, 429]);
    expect(await (await from("192.0.2.1", "/api/tasks/x/file?signature=x", {})).json()).toMatchObject({ status: 429 });
    expect((await from("192.0.2.2")).status).toBe(forAnotherClient);
    const good = await service.as(user()).send("/api/tasks", { headers: { "x-forwarded-for": "192.0.2.1" } });
    expect(good.status).toBe(200);
  });

  it("let a full batch of long tasks through, and refuse a body past the limit", async () => {
    const service = await serviceForTest({ handlers, role: "idle" });
    const tasks = Array(1000).fill({ biz: "errand", remark: "注".repeat(512), params: { fail: "x".repeat(4000) } });
    expect((await service.as(user()).post("/api/tasks/batch", { tasks })).status).toBeLessThan(300);

    const env = { TASKPORT_MAX_BODY_BYTES: "2048", TASKPORT_HANDLERS: handlerFolder("orders") };
    const strict = await serviceForTest({ handlers, role: "idle", env });
    expect((await strict.as(user()).post("/api/tasks", tasks[0])).body).toMatchObject({ status: 413 });
    const body = new FormData();
    body.set("file", new Blob([`order_no,sku\n${"1,apple\n".repeat(1000)}`]), "orders.csv");
    expect((await strict.as(user()).send("/api/uploads", { method: "POST", body })).ok).toBe(true);
  });
});

describe("headers", () => {
  it("keep pages to their own host, and ask for https only where the public URL has it", async () => {
    const plain = await serviceForTest();
    for (const path of ["/docs", "/api/tasks", "/nowhere"]) {
      const { headers } = await fetch(plain.url + path, { headers: { origin: "https://erp.example.com" } });
      expect(headers.get("content-security-policy")).toMatch(/^default-src 'self';.*frame-ancestors 'self'$/);
      expect(headers.get("x-content-type-options")).toBe("nosniff");
      expect(headers.get("referrer-policy")).toBe("no-referrer");
      expect([headers.get("strict-transport-security"), headers.get("access-control-allow-origin")]).toEqual([
        null,
        null,
      ]);
    }
    const env = { TASKPORT_PUBLIC_URL: "https://tasks.example.com", TASKPORT_FRAME_ORIGINS: "https://erp.example.com" };
    const { headers } = await fetch(`${(await serviceForTest({ env })).url}/healthz`);
    expect(headers.get("strict-transport-security")).toMatch(/^max-age=\d+$/);
    expect(headers.get("content-security-policy")).toContain("frame-ancestors 'self' https://erp.example.com");
    expect(headers.get("x-frame-options")).toBeNull();
  });

  it("open the API to the listed origins, refusals included", async () => {
    const { url } = await serviceForTest({
      env: { TASKPORT_CORS_ORIGINS: "https://ERP.example.com/, http://a.test:81" },
    });
    const allowed = async (origin: string, method: string) => {
      const asks = { "access-control-request-method": "POST", "access-control-request-headers": "authorization" };
      const response = await fetch(`${url}/api/tasks`, { method, headers: { origin, ...asks } });
      return [response.status, response.headers.get("access-control-allow-origin")];
    };
    expect(await allowed("https://erp.example.com", "OPTIONS")).toEqual([204, "https://erp.example.com"]);
    expect(await allowed("http://a.test:81", "GET")).toEqual([401, "http://a.test:81"]);
    expect(await allowed("https://other.example.com", "OPTIONS")).toEqual([204, null]);
  });

  it.each([
    ["TASKPORT_CORS_ORIGINS", "https://erp.example.com/app"],
    ["TASKPORT_FRAME_ORIGINS", "*"],
    ["TASKPORT_TRUSTED_PROXIES", "true"],
    ["TASKPORT_METRICS_TOKEN", "short"],
  ])("refuse %s=%s at the start", async (name, value) => {
    await expect(serviceForTest({ env: { [name]: value } })).rejects.toThrow(`${name}: must`);
  });
});

describe("behind a proxy that strips a base path", () => {
  async function behindProxy(hostname: string) {
    let target = "";
    const proxy = createServer((incoming, outgoing) => {
      const { method, headers, url = "" } = incoming;
      if (!url.startsWith("/erp/tasks/")) return void outgoing.writeHead(404).end();
      const onward = request(target + url.slice("/erp/tasks".length), { method, headers }, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
      );
      incoming.pipe(onward.on("error", () => outgoing.destroy()));
    }).listen(0, "127.0.0.1");
    await once(proxy, "listening");
    onTestFinished(() => void proxy.close().closeAllConnections());
    const base = `http://${hostname}:${(proxy.address() as AddressInfo).port}/erp/tasks`;
    const service = await serviceForTest({ handlers, env: { TASKPORT_PUBLIC_URL: `${base}/` } });
    target = service.url;
    return { base, service };
  }

  it("every link that the API gives works", async () => {
    const { base, service } = await behindProxy("127.0.0.1");
    const ann = clientOf(service.app, base, user());
    const { headers, body } = await ann.post(`${base}/api/tasks`, { biz: "fruit", fileType: "csv", notify: "inbox" });
    await service.as(user()).until(body);
    const { file } = (await ann.get(headers.get("location") ?? "")).body;
    const { fileUrl } = (await ann.get(`${base}/api/notifications`)).body.items[0];
    for (const link of [file.url, fileUrl]) expect(await (await fetch(link)).text()).toContain("plum");
  });

  // A browser trusts loopback as it does https, so the page gets a name that it treats as any intranet host's.
  it.skipIf(lacks("chromium"))("/docs works in a browser over plain http", async () => {
    const { base } = await behindProxy("intranet.test");
    const browser = await chromium.launch({
      executablePath: program("chromium"),
      args: ["--host-resolver-rules=MAP intranet.test 127.0.0.1, MAP * ~NOTFOUND", "--no-proxy-server"],
    });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const complaints: string[] = [];
    page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    await page.goto(`${base}/docs`);
    await page.getByText("The process is alive").click();
    await page.getByRole("button", { name: "Try it out" }).click();
    const answer = page.waitForResponse(`${base}/healthz`);
    await page.getByRole("button", { name: "Execute" }).click();
    expect((await answer).status()).toBe(200);
    expect(complaints).toEqual([]);
  });
});

describe("inside a host's Fastify app", () => {
  async function mounted(hostPlugins: boolean) {
    const env = {
      TASKPORT_REQUESTS_PER_MINUTE: "5",
      TASKPORT_AUTH_FAILURES_PER_MINUTE: "1",
      TASKPORT_MAX_BODY_BYTES: "1024",
      TASKPORT_CORS_ORIGINS: "https://erp.example.com",
    };
    const { app } = await serviceForTest({ handlers, env, role: "idle" });
    const lines: string[] = [];
    const loggerInstance = pino({}, { write: (line) => lines.push(line) });
    const host = Fastify({ loggerInstance, forceCloseConnections: true });
    if (hostPlugins) await host.register(cors).register(helmet).register(rateLimit);
    await host.register(taskportPlugin, { app, prefix: "/taskport" });
    host.post("/own", async (_request, reply) => reply.code(401).send("the host's"));
    const url = await host.listen({ host: "127.0.0.1", port: 0 });
    onTestFinished(() => host.close());
    return { app, url, lines };
  }

  it("the host's routes keep their own headers, limits and log, which gets no signed link", async () => {
    const { app, url, lines } = await mounted(false);
    const headers = { origin: "https://erp.example.com" };
    const own = () => fetch(`${url}/own`, { method: "POST", headers, body: "x".repeat(5000) });
    expect(await statusesOf(7, own)).toEqual(Array(7).fill(401));
    expect([...(await own()).headers.keys()].filter((name) => /^(x-|access-|content-sec)/.test(name))).toEqual([]);

    const { taskNo } = await app.run(user(), { biz: "fruit" });
    const { file } = (await clientOf(app, url, user()).get(`/taskport/api/tasks/${taskNo}`)).body;
    const download = await fetch(url + file.url, { headers });
    await download.arrayBuffer();
    expect(download.headers.get("access-control-allow-origin")).toBe(headers.origin);
    expect(download.headers.get("content-security-policy")).toContain("default-src 'self'");
    expect(lines.join("")).toContain('"url":"/own"');
    expect(lines.join("")).not.toContain("signature");
  });

  it.each([false, true])("its limits hold, with the same plugins in the host: %s", async (hostPlugins) => {
    const { app, url } = await mounted(hostPlugins);
    const admin = clientOf(app, url, ADMIN);
    expect((await admin.post("/taskport/api/tasks", { biz: "x".repeat(2000) })).status).toBe(413);
    expect(await statusesOf(5, () => admin.get("/taskport/api/tasks"))).toEqual([200, 200, 200, 200, 429]);
    expect(await statusesOf(2, () => fetch(`${url}/taskport/metrics`, { headers: BAD_TOKEN }))).toEqual([401, 429]);
  });
});
