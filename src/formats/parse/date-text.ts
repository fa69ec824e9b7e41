import { type WallTime, wallTimeOf } from "../../time/wall-time.js";
import type { Cell } from "../cells.js";
import { BadValue, bad, halfWidth } from "./bad-value.js";

export const DATE_ORDERS = ["dmy", "mdy"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

/** A date and time as written, with the offset from UTC in milliseconds if it states one. */
export interface Moment {
  readonly wall: WallTime;
  readonly offset?: number;
}

const LONGEST_DATE = 80;
const MONTHS = "january february march april may june july august september october november december".split(" ");
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? | ?\(?(?:星期|周)[一二三四五六日天]\)?/;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
const MONTH_NAME = String.raw`(?<name>[a-z]{3,9})\.?`;
const YEAR = String.raw`(?<year>\d{4}|\d\d)(?![\d:])`;
const DATES = [
  /^(?<year>\d{4})[-/.] ?(?<month>\d\d?)[-/.] ?(?<day>\d\d?)(?!\d)/,
  /^(?<year>\d{4}) ?年 ?(?<month>\d\d?) ?月 ?(?<day>\d\d?)(?: ?[日号]|$)/,
  /^(?<year>(?:19|2\d)\d\d)(?<month>\d\d)(?<day>\d\d)(?!\d)/,
  new RegExp(String.raw`^(?<first>\d\d?)[-/.] ?(?<second>\d\d?)[-/.] ?${YEAR}`),
  new RegExp(String.raw`^${DAY}\.?[-/ ]?${MONTH_NAME},?[-/ ]?${YEAR}`),
  new RegExp(`^${MONTH_NAME}[-/ ]${DAY}(?:, ?|[-/ ])${YEAR}`),
];
const CLOCK = String.raw`(\d\d?)(?:[:时点](\d\d?)(?:[:分](\d\d?)(?:[.,](\d+))?秒?|分)?|[时点]|(?= ?[ap]\.?m))`;
const OFFSET = String.raw`(z|utc|gmt)?(?:([-+])(\d\d?)(?::?([0-5]\d))?)?`;
const TIME = new RegExp(String.raw`^(?:t|,? (?:at )?)?(上午|下午)? ?${CLOCK} ?([ap]\.?m\.?)? ?${OFFSET}$`);

/** Reads a date, with or without a time, in the spellings that people and spreadsheets use. */
export function readDateText(text: string, order: DateOrder | undefined): Moment | BadValue {
  if (text.length > LONGEST_DATE) return notADate(text);
  const plain = halfWidth(text).toLowerCase().replace(WEEKDAY, "");
  for (const pattern of DATES) {
    const match = pattern.exec(plain);
    if (!match?.groups) continue;
    const midnight = dayOf(text, match.groups, order);
    if (midnight instanceof BadValue) return midnight;
    return match[0].length === plain.length
      ? { wall: midnight }
      : withTime(text, midnight, plain.slice(match[0].length));
  }
  return notADate(text);
}

function dayOf(text: string, parts: Record<string, string | undefined>, order?: DateOrder): WallTime | BadValue {
  let { year = "", month, day, first, second, name } = parts;
  if (year.length < 4)
    return bad(text, "has no century. Write the year with four digits", "的年份不完整。请写四位年份");
  if (first !== undefined) {
    // 13/04/2026 is asked about too: taking it would import some of a column's rows and reject their neighbours.
    if (!order) {
      return bad(
        text,
        'needs the order of day and month. Set the option "dateOrder" to "dmy" or "mdy"',
        '的日、月顺序不明确。请把 dateOrder 选项设为 "dmy" 或 "mdy"',
        "dateOrder",
      );
    }
    [day, month] = order === "dmy" ? [first, second] : [second, first];
  }
  const monthNumber = name ? MONTHS.findIndex((full) => full.startsWith(name)) + 1 : Number(month);
  const midnight = wallTimeOf(Number(year), monthNumber, Number(day));
  if (midnight !== undefined) return midnight;
  if (first === undefined) return notADate(text);
  return bad(
    text,
    `is not a date when "dateOrder" is "${order}"`,
    `在 dateOrder 为 "${order}" 时不是有效日期`,
    "dateOrder",
  );
}

function withTime(text: string, midnight: WallTime, time: string): Moment | BadValue {
  const match = TIME.exec(time);
  if (!match) return notADate(text);
  const [, before, hours, minutes = 0, seconds = 0, fraction = "", after, utc, sign, aheadHours, aheadMinutes] = match;
  if (/[1-9]/.test(fraction.slice(3))) return bad(text, "is finer than a millisecond", "的精度超过毫秒");
  let hour = Number(hours);
  const half = before ?? after;
  if (half) {
    const afternoon = half === "下午" || half.startsWith("p");
    if (hour > 12 && !afternoon) return notADate(text);
    if (hour <= 12) hour = (hour % 12) + (afternoon ? 12 : 0);
  }
  const ms = Number(fraction.slice(0, 3).padEnd(3, "0"));
  const sinceMidnight = wallTimeOf(1970, 1, 1, hour, Number(minutes), Number(seconds), ms);
  if (sinceMidnight === undefined || Number(aheadHours) > 18) return notADate(text);
  const wall = midnight + sinceMidnight;
  if (!sign) return utc ? { wall, offset: 0 } : { wall };
  return { wall, offset: (sign === "-" ? -60_000 : 60_000) * (Number(aheadHours) * 60 + Number(aheadMinutes ?? 0)) };
}

export function notADate(cell: Cell): BadValue {
  return bad(
    cell,
    "is not a date. Write it like 2026-03-14 or 2026-03-14 09:30:00",
    "不是有效日期。请写成 2026-03-14 或 2026-03-14 09:30:00",
  );
}
