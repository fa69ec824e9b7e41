import type { CombinationTaskHandler } from "../dispatch/combination-task-handler.js";
import type { Services } from "../dispatch/services.js";

export interface Notifications {
  close?(): Promise<void>;
}

export async function createNotifications(
  _services: Services,
  _handlers: CombinationTaskHandler,
): Promise<Notifications> {
  return {};
}
