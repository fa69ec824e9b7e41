import type { FastifyInstance } from "fastify";
import type { App } from "../app.js";

/**
 * The API, its docs and the console, for a host's own Fastify app:
 * `host.register(taskportPlugin, { app, prefix: "/taskport" })`. Its hooks and error handler stay inside it.
 */
export async function taskportPlugin(server: FastifyInstance, { app }: { readonly app: App }): Promise<void> {
  // Loaded here, since every handler imports this module and most commands serve nothing.
  const { registerService } = await import("./service.js");
  await registerService(server, app);
}
