export { ScanHandler } from "./scan-handler.js";
export { cronExpression } from "./schedules/cron.js";
export type { ScheduleDeclaration } from "./schedules/definition.js";
export type { ScanPartition, ScanWindow } from "./windows.js";
