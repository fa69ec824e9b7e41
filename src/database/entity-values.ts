import type { Driver, EntityMetadata } from "typeorm";
import { ApplyValueTransformers } from "typeorm/util/ApplyValueTransformers.js";
import type { TimeZone } from "../time/time-zone.js";
import { fromStoredTime } from "./stored-time.js";

export type EntityColumn = EntityMetadata["columns"][number];
type Convert = (stored: unknown) => unknown;

const TIME_TYPES: readonly unknown[] = [Date, "datetime", "timestamp"];
const UNCHANGED_TYPES: readonly unknown[] = [
  ...[String, "char", "varchar", "tinytext", "text", "mediumtext", "longtext"],
  ...["tinyint", "smallint", "mediumint", "int", "integer", "float", "double", "real"],
];

/** Whether the driver's value for this column already is the entity's. */
export function needsNoHydration(column: EntityColumn): boolean {
  return !column.transformer && UNCHANGED_TYPES.includes(column.type);
}

/**
 * TypeORM parses a DATETIME in the process's zone, and leaves the JS type of big numbers to the driver. This makes
 * entities the same on every database and in every process: times in the stored zone, bigint and decimal as strings.
 */
export function hydrateExactly(driver: Driver, zone: TimeZone): void {
  const toDate: Convert = (stored) => {
    if (typeof stored !== "string") return stored;
    return /(Z|[+-]\d\d:\d\d)$/.test(stored) && stored.length > 19 ? new Date(stored) : fromStoredTime(stored, zone);
  };
  const converterOf = ({ type, scale }: EntityColumn): Convert | undefined => {
    if (TIME_TYPES.includes(type)) return toDate;
    if (type === "bigint") return String;
    if (type !== "decimal" && type !== "numeric") return undefined;
    return (stored) =>
      typeof stored === "number" && Number(stored.toFixed(scale)) === stored ? stored.toFixed(scale) : String(stored);
  };
  const converters = new Map<EntityColumn, Convert | undefined>();
  const hydrate = driver.prepareHydratedValue.bind(driver);
  driver.prepareHydratedValue = (stored: unknown, column: EntityColumn): unknown => {
    if (!converters.has(column)) converters.set(column, converterOf(column));
    const convert = converters.get(column);
    if (!convert || stored === null || stored === undefined) return hydrate(stored, column);
    const value = convert(stored);
    return column.transformer ? ApplyValueTransformers.transformFrom(column.transformer, value) : value;
  };
}
