export type { ScheduleDeclaration } from "../dispatch/task-handler.js";
export { ScanHandler } from "./scan-handler.js";
export { cronExpression } from "./schedules/cron.js";
export type { ScanPartition, ScanWindow } from "./windows.js";
