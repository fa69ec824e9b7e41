import { injectable, JobHandler, type Principal, RemoteJobHandler, z } from "../../src/index.js";
import type { Client, Service } from "../support/service.js";

/** A job that does whatever the test says. */
export function jobOf(run, declared = {}, biz = { type: 100, name: "job" }) {
  @injectable()
  class Job extends JobHandler {
    readonly biz = biz;
    readonly access = "merchant";
    readonly counters = ["items", "other"];
    run = run;

    constructor() {
      super();
      Object.assign(this, declared);
    }
  }
  return Job;
}

export function remoteOf(declared = {}, biz = { type: 101, name: "crawl" }) {
  @injectable()
  class Crawl extends RemoteJobHandler {
    readonly biz = biz;
    readonly access = "merchant";
    readonly params = z.object({ max: z.int().optional(), depth: z.int().default(2) });
    readonly counters = ["pages", "found"];

    constructor() {
      super();
      Object.assign(this, declared);
    }

    threshold({ max }) {
      return max ? { counter: "found", max } : undefined;
    }
  }
  return Crawl;
}

export const workerToken = (biz: unknown = ["crawl"], merchantId = ""): Principal => ({
  userId: "crawler",
  merchantId,
  role: "worker",
  claims: { biz },
});

/** Calls the remote routes with a worker's token. */
export function workerOn(service: Pick<Service, "as">, principal = workerToken()) {
  const client = service.as(principal);
  const claim = async (body = {}) => {
    const answer = await client.post("/api/remote/claim", { waitSeconds: 0, ...body });
    if (answer.status !== 200) throw new Error(`Claim gave ${JSON.stringify(answer.body)}`);
    return answer.body.tasks;
  };
  const report = ({ taskNo, lease }, action: string, body = {}) =>
    client.post(`/api/remote/tasks/${taskNo}/${action}`, { lease, ...body });
  return { client, claim, report, next: async () => (await claim({ waitSeconds: 20 }))[0] };
}

export const read = async (client: Client, { taskNo }) => (await client.get(`/api/tasks/${taskNo}`)).body;
