import type { FastifyRequest } from "fastify";
import type { App } from "../../app.js";
import type { Api } from "../../dispatch/business.js";
import type { ByteRange } from "../../storage/file-store.js";
import type { Task } from "../../tasks/task.js";

export async function recordDownload(
  _app: App,
  _request: FastifyRequest,
  _task: Task,
  _range?: ByteRange,
): Promise<void> {}

export function downloadRoutes(_api: Api, _app: App): void {}
