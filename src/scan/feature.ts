import type { CombinationTaskHandler } from "../dispatch/combination-task-handler.js";
import type { Services } from "../dispatch/services.js";

export interface Schedules {
  close?(): Promise<void>;
}

export async function createSchedules(_services: Services, _handlers: CombinationTaskHandler): Promise<Schedules> {
  return {};
}
