import { type Logger, pino } from "pino";
import type { Settings } from "./settings.js";

export type Log = Logger;

/** Logs go to standard error, which leaves standard output to a command's result. */
export async function createLog(settings: Pick<Settings, "logLevel">): Promise<Log> {
  return pino({ level: settings.logLevel }, pino.destination(2));
}
