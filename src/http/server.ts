import Fastify, { type FastifyInstance } from "fastify";
import type { App, ServiceRole } from "../app.js";
import { messageOf, StartupError } from "../errors.js";
import { sendProblem } from "./problems.js";
import { serverOptions } from "./protections.js";
import { registerOperations, registerService } from "./service.js";

/** How long downloads that are under way may hold up a shutdown. */
const DRAIN_MS = 5000;

export interface Listening {
  readonly url: string;
  readonly server: FastifyInstance;
  close(): Promise<void>;
}

export async function listen(app: App, role: ServiceRole = "all"): Promise<Listening> {
  const server = Fastify({ ...serverOptions(app), frameworkErrors: sendProblem });
  await (role === "worker" ? registerOperations(server, app) : registerService(server, app));
  await server.ready();
  const { host, port } = app.settings;
  const url = await server.listen({ host, port }).catch((error: unknown) => {
    throw new StartupError(`Cannot listen on ${host}:${port} (TASKPORT_HOST, TASKPORT_PORT): ${messageOf(error)}`, {
      cause: error,
    });
  });
  const close = async (): Promise<void> => {
    const timer = setTimeout(() => server.server.closeAllConnections(), DRAIN_MS);
    await server.close();
    clearTimeout(timer);
  };
  return { url, server, close };
}
