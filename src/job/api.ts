export type { Threshold } from "./counters.js";
export type { JobContext } from "./job-context.js";
export { JobHandler } from "./job-handler.js";
export { RemoteJobHandler } from "./remote/remote-job-handler.js";
