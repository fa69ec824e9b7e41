import type { TimeZone } from "../../time/time-zone.js";
import { DAY_MS, formatWallDate, parseWallTime } from "../../time/wall-time.js";
import type { Cell, DateCell } from "../cells.js";
import { serialToWall } from "../xlsx/serial-dates.js";
import { BadValue, bad } from "./bad-value.js";
import { type DateOrder, type Moment, notADate, readDateText } from "./date-text.js";

export interface DateStyle {
  readonly timezone: TimeZone;
  readonly dateOrder?: DateOrder;
  readonly date1904?: boolean;
}

/** Five digits span 1927 to 2173. Others, such as 2026 or 202603, are more likely a year or a month than a serial. */
const SERIAL = /^[1-9]\d{4}(?:[.,]\d+)?$/;
const SQL_TIME_LENGTH = "2026-03-14 09:30:00.000".length;

export function isTimeOnly({ date }: DateCell, date1904?: boolean): boolean {
  const dayZero = serialToWall(0, date1904) ?? 0;
  // In a 1904 workbook day zero is a real date, so only its midnight is taken for one.
  return date < dayZero + DAY_MS && date >= dayZero + (date1904 ? 1 : 0);
}

function momentOf(cell: NonNullable<Cell>, { dateOrder, date1904 }: DateStyle): Moment | BadValue {
  if (typeof cell === "object" && "date" in cell) {
    return isTimeOnly(cell, date1904) ? bad(cell, "is a time with no date", "只有时间，没有日期") : { wall: cell.date };
  }
  if (typeof cell !== "string" && typeof cell !== "number") return notADate(cell);
  const text = String(cell);
  let wall = text.length <= SQL_TIME_LENGTH ? parseWallTime(text) : undefined;
  if (wall === undefined && SERIAL.test(text)) wall = serialToWall(Number(text.replace(",", ".")), date1904);
  return wall === undefined ? readDateText(text, dateOrder) : { wall };
}

/** `2026-03-14`. No time zone applies. */
export function parseDate(cell: NonNullable<Cell>, style: DateStyle): string | BadValue {
  const moment = momentOf(cell, style);
  if (moment instanceof BadValue) return moment;
  if (moment.wall % DAY_MS === 0) return formatWallDate(moment.wall);
  return bad(cell, "has a time of day, and this column holds only a date", "带有时间，而该列只接受日期");
}

export function parseDatetime(cell: NonNullable<Cell>, style: DateStyle): Date | BadValue {
  const moment = momentOf(cell, style);
  if (moment instanceof BadValue) return moment;
  const zone = style.timezone;
  const offset = moment.offset ?? zone.fixedOffset;
  if (offset !== undefined) return new Date(moment.wall - offset);
  const instants = zone.instantsOf(moment.wall);
  if (instants.length === 1) return new Date(instants[0] as number);
  const [en, zh] = instants.length === 0 ? ["never happened", "不存在"] : ["happened twice", "出现了两次"];
  return bad(
    cell,
    `${en} in ${zone.name}, as the clocks changed. Add its offset (such as +01:00), or set the option "timezone"`,
    `因时钟调整在 ${zone.name} ${zh}。请加上时区偏移（如 +01:00），或设置 timezone 选项`,
    "timezone",
  );
}
