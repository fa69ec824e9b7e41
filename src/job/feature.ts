import type { CombinationTaskHandler } from "../dispatch/combination-task-handler.js";
import type { Services } from "../dispatch/services.js";

export interface Jobs {
  close?(): Promise<void>;
}

export async function createJobs(_services: Services, _handlers: CombinationTaskHandler): Promise<Jobs> {
  return {};
}
