import type { CombinationTaskHandler } from "../dispatch/combination-task-handler.js";
import type { Services } from "../dispatch/services.js";

export interface Imports {
  close?(): Promise<void>;
}

export async function createImports(_services: Services, _handlers: CombinationTaskHandler): Promise<Imports> {
  return {};
}
