import Fastify, { type FastifyInstance } from "fastify";
import { type App, createApp, taskportPlugin } from "taskport";
import { afterAll, beforeAll, expect, it } from "vitest";
import * as orders from "../../handlers/orders/index.js";
import { type Client, clientOf, createDeployment, eventually, user } from "../support/service.js";

const PREFIX = "/tools/taskport";

let deployment: Awaited<ReturnType<typeof createDeployment>>;
let app: App;
let host: FastifyInstance;
let url: string;
let ann: Client;

beforeAll(async () => {
  deployment = await createDeployment();
  app = await createApp({ env: deployment.env, handlers: Object.values(orders) });
  host = Fastify();
  host.setErrorHandler((error, _request, reply) => reply.code(418).send({ hostError: error.message }));
  host.setNotFoundHandler((_request, reply) => reply.code(404).send({ hostMissing: true }));
  host.get("/api/tasks", async () => ({ chores: ["dishes"] }));
  host.register(taskportPlugin, { app, prefix: PREFIX });
  host.post("/echo", { schema: { body: { type: "object", required: ["name"] } } }, async ({ body }) => body);
  url = await host.listen({ host: "127.0.0.1", port: 0 });
  ann = clientOf(app, url, user());
  app.start();
});

afterAll(async () => {
  await host.close();
  await app.close();
  await deployment.remove();
});

it("runs an export under the prefix, with links that lead there", async () => {
  const { status, headers, body } = await ann.post(`${PREFIX}/api/tasks`, { biz: "order-export", fileType: "csv" });
  expect(status).toBe(202);
  expect(headers.get("location")).toBe(`${PREFIX}/api/tasks/${body.taskNo}`);
  const link = await eventually(async () => (await ann.get(headers.get("location"))).body.file.url);
  expect(await (await fetch(new URL(link, url))).text()).toMatch(/^ID,Order no,/);
});

it.each(["/docs", "/docs/", "", "/"])("serves the page at %j with its scripts and styles", async (path) => {
  const page = await fetch(url + PREFIX + path);
  expect(page.status).toBe(200);
  const assets = [...(await page.text()).matchAll(/(?:src|href)="([^"]+\.(?:js|css))"/g)];
  expect(assets).not.toEqual([]);
  for (const [, asset] of assets) expect((await ann.get(new URL(asset, page.url).href)).status, asset).toBe(200);
});

it("describes its own routes only, at addresses that answer", async () => {
  const { servers, paths } = (await ann.get(`${PREFIX}/docs/json`)).body;
  expect(Object.keys(paths)).toContain("/api/handlers");
  expect(Object.keys(paths)).not.toContain("/echo");
  expect((await ann.get(`${servers[0].url}/api/handlers`)).status).toBe(200);
});

it("answers its own errors as problems, and asks for its own token", async () => {
  const anonymous = await fetch(`${url}${PREFIX}/api/tasks`);
  const invalid = await ann.post(`${PREFIX}/api/tasks`, { biz: "nothing" });
  const missing = await ann.get(`${PREFIX}/api/nothing`);
  expect([anonymous, invalid, missing].map(({ status }) => status)).toEqual([401, 400, 404]);
  for (const { headers } of [anonymous, invalid, missing]) expect(headers.get("content-type")).toMatch("problem+json");
});

it("leaves the host's routes, headers, validation and error handlers as they were", async () => {
  const own = await fetch(`${url}/api/tasks`);
  expect(await own.json()).toEqual({ chores: ["dishes"] });
  expect([...own.headers.keys()]).toEqual(["connection", "content-length", "content-type", "date", "keep-alive"]);
  expect(await ann.post("/echo", { name: "Ann" })).toMatchObject({ status: 200, body: { name: "Ann" } });
  expect(await ann.post("/echo", {})).toMatchObject({
    status: 418,
    body: { hostError: expect.stringMatching("name") },
  });
  expect(await ann.get("/docs")).toMatchObject({ status: 404, body: { hostMissing: true } });
});
