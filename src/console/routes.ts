import type { FastifyInstance } from "fastify";
import type { App } from "../app.js";

export async function consoleRoutes(_server: FastifyInstance, _app: App): Promise<void> {}

/** The link that opens the console signed in. The token is in the fragment, which no server or log sees. */
export function consoleLink(baseUrl: string, token: string): string {
  return `${baseUrl}/#token=${token}`;
}
