import type { FastifyInstance } from "fastify";
import type { App } from "../../app.js";

/** The routes that every role serves, workers too. */
export async function operationRoutes(server: FastifyInstance, _app: App): Promise<void> {
  server.get("/healthz", async () => ({ status: "ok" }));
}
