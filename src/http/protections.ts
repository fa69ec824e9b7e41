import type { FastifyInstance, FastifyServerOptions } from "fastify";
import type { App } from "../app.js";

/** Options for a server of Taskport's own. */
export function serverOptions(app: App): FastifyServerOptions {
  return { loggerInstance: app.log };
}

/** For everything that Taskport serves, before any route. */
export async function protectService(_server: FastifyInstance, _app: App): Promise<void> {}

/** For `/api`, after the hook that sets `request.principal`. */
export async function protectApi(_api: FastifyInstance, _app: App): Promise<void> {}
