import { QueryFailedError } from "typeorm";

/**
 * What a database error means for whoever met it.
 * - `conflict`: another transaction was in the way; running this one again should work.
 * - `outage`: the database is down, full or read-only.
 * - `timeout`: one statement ran past its limit.
 * - `data`: the database refuses a value or a row.
 * - `statement`: the SQL is wrong, or not allowed.
 */
export type DatabaseFault = "conflict" | "outage" | "timeout" | "data" | "statement";

interface DriverError {
  readonly code?: string;
  readonly errno?: number;
  readonly sqlState?: string;
  readonly fatal?: boolean;
}

const MYSQL_FAULTS: Readonly<Record<DatabaseFault, readonly number[]>> = {
  conflict: [1020, 1205, 1213],
  outage: [3, 1021, 1030, 1040, 1053, 1114, 1158, 1159, 1160, 1161, 1203, 1290, 1317, 1792, 1836, 1927, 4031],
  timeout: [1969, 3024],
  // The rest are told by SQLSTATE: 22 is a data exception, 23 a constraint, 45 a trigger's SIGNAL.
  data: [1265, 1364, 1366, 3819],
  statement: [1052],
};

const SQLITE_FAULTS: readonly (readonly [RegExp, DatabaseFault])[] = [
  [/^SQLITE_(BUSY|LOCKED)/, "conflict"],
  [/^SQLITE_(FULL|IOERR|CANTOPEN|READONLY|NOMEM)/, "outage"],
  [/^SQLITE_(CONSTRAINT|MISMATCH|TOOBIG)/, "data"],
];

/** The database could not be reached. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";
}

/** Undefined for an error that did not come from a database. */
export function databaseFault(error: unknown): DatabaseFault | undefined {
  if (error instanceof ConnectionError) return "outage";
  if (!(error instanceof QueryFailedError)) return undefined;
  const { code = "", errno = 0, sqlState = "", fatal } = error.driverError as DriverError;
  if (fatal) return "outage";
  if (code.startsWith("SQLITE_")) return SQLITE_FAULTS.find(([pattern]) => pattern.test(code))?.[1] ?? "statement";
  const listed = Object.entries(MYSQL_FAULTS).find(([, numbers]) => numbers.includes(errno));
  if (listed) return listed[0] as DatabaseFault;
  return /^(22|23|45)/.test(sqlState) ? "data" : "statement";
}

/** Whether the same work may succeed later, with no change to the code or the data. */
export function isPassingFault(error: unknown): boolean {
  const fault = databaseFault(error);
  return fault === "conflict" || fault === "outage";
}
