import type { ColumnType } from "../columns.js";
import { BadValue, bad, halfWidth } from "./bad-value.js";

export const DECIMAL_SEPARATORS = [".", ","] as const;
export type DecimalSeparator = (typeof DECIMAL_SEPARATORS)[number];

export interface NumberStyle {
  readonly decimalSeparator?: DecimalSeparator;
  /** A csv's delimiter. Excel writes semicolons where the comma is the decimal separator. */
  readonly delimiter?: string;
}

type NumberColumn = Extract<ColumnType, { type: "integer" | "decimal" }>;

const LONGEST_NUMBER = 400;
const CENTS = Array.from({ length: 100 }, (_, cents) => String(cents / 100).slice(1));
const PLAIN = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
/** One separator before three digits: thousands in some countries, decimals in others. */
const EITHER_WAY = /^[1-9]\d{0,2}[.,]\d{3}$/;
const SIGNED = /^(?:\p{Sc} ?)?([-+−]?) ?(?:\p{Sc} ?)?(.*?)(?: ?[\p{Sc}元])?$/u;
const SPELLINGS: Readonly<Record<DecimalSeparator, RegExp>> = { ".": spelling("\\.", ","), ",": spelling(",", ".") };
/** How Excel writes a number of 12 digits or more into a csv. */
const SHORTENED = /^-?\d(?:[.,](\d+))?E\+(\d{2,3})$/i;

/** Digits in groups of three (or India's two), a fraction and an exponent. */
function spelling(point: string, group: string): RegExp {
  const whole = String.raw`\d*|[1-9]\d{0,2}(?:[${group} '’]\d{3})+|[1-9]\d?(?:[${group}]\d\d)+[${group}]\d{3}`;
  return new RegExp(String.raw`^(?=${point}?\d)(${whole})(?:${point}(\d*))?(?:e([-+]?\d{1,3}))?$`, "i");
}

export function lostDigits(cell: string | number): BadValue {
  return bad(
    cell,
    "has lost digits: the spreadsheet shortened a long number. Format the column as Text and enter the value again",
    "已丢失部分数字：表格软件缩短了过长的数字。请把该列设为文本格式后重新输入",
  );
}

/** Whether text such as `3.51E+17` stands for more digits than it shows. */
export function isShortened(text: string): boolean {
  if (text[text.length - 3] !== "+" && text[text.length - 4] !== "+") return false;
  const [, fraction = "", exponent] = SHORTENED.exec(text) ?? [];
  return Number(exponent) >= 11 && fraction.length < Number(exponent);
}

/** A numeric cell as plain digits, without the float noise past Excel's 15. */
export function digitsOfNumber(number: number): string | BadValue {
  if (Math.abs(number) >= 1e15) return lostDigits(number);
  // Most decimals are money, and printing a whole number takes a fraction of the time that a double does.
  const cents = Math.round(number * 100);
  if (cents > 0 && cents < 2 ** 31 && cents / 100 === number)
    return Math.floor(number) + (CENTS[cents % 100] as string);
  const text = String(number);
  if (text.length <= 15 && !text.includes("e")) return text;
  const [mantissa = "", exponent] = Math.abs(number).toExponential(14).split("e");
  return plainDigits(number < 0, mantissa.replace(".", ""), 1 + Number(exponent));
}

/** @param point How many of the digits come before the decimal point. */
function plainDigits(negative: boolean, digits: string, point: number): string {
  const padded = point < 0 ? "0".repeat(-point) + digits : digits.padEnd(point, "0");
  const whole = padded.slice(0, Math.max(point, 0)).replace(/^0+/, "") || "0";
  const fraction = padded.slice(Math.max(point, 0)).replace(/0+$/, "");
  return (negative ? "-" : "") + (fraction ? `${whole}.${fraction}` : whole);
}

/** Reads a number as people write it, giving plain digits. */
function textReader(
  column: NumberColumn,
  { decimalSeparator, delimiter }: NumberStyle,
): (text: string) => string | BadValue {
  const separator = decimalSeparator ?? ".";
  const other = separator === "." ? "," : ".";
  // With no option, the column and the kind of file settle `1.249` and `1,249`; the other rows never do.
  const pointIsClear = decimalSeparator === "." || (column.type === "decimal" && delimiter === ",");
  const commaIsClear = column.type === "integer" && delimiter !== ";";
  return (text) => {
    if (text.length > LONGEST_NUMBER) return notANumber(text);
    const doubtful = !pointIsClear && text.charCodeAt(text.length - 4) === 46;
    if (separator === "." && !doubtful && PLAIN.test(text)) return text;
    const [, sign = "", body = ""] = SIGNED.exec(halfWidth(text).replace(/^\((.*)\)$/, "-$1")) ?? [];
    if (!decimalSeparator && EITHER_WAY.test(body) && !(body.includes(",") ? commaIsClear : pointIsClear)) {
      return needsSeparator(text);
    }
    const match = SPELLINGS[separator].exec(body);
    if (!match) return SPELLINGS[other].test(body) ? needsSeparator(text, decimalSeparator) : notANumber(text);
    if (isShortened(body)) return lostDigits(text);
    const [, grouped = "", fraction = "", exponent = "0"] = match;
    const whole = grouped.replace(/\D/g, "");
    return plainDigits(sign !== "" && sign !== "+", whole + fraction, whole.length + Number(exponent));
  };
}

/** An integer is a number, or its digits beyond 2^53. A decimal is its exact digits, padded to the column's scale. */
export function numberParser(
  column: NumberColumn,
  style: NumberStyle,
): (cell: string | number) => string | number | BadValue {
  const readText = textReader(column, style);
  const { min = -Infinity, max = Infinity } = column;
  const needsSize = column.type === "integer" || min > -Infinity || max < Infinity;
  const scale = column.type === "integer" ? 0 : column.scale;
  const wholeDigits = column.type === "decimal" && column.precision ? column.precision - (scale ?? 0) : Infinity;
  return (cell) => {
    const digits = typeof cell === "number" ? digitsOfNumber(cell) : readText(cell);
    if (digits instanceof BadValue) return digits;
    const point = digits.indexOf(".");
    let whole = point < 0 ? digits : digits.slice(0, point);
    let end = digits.length;
    while (point >= 0 && digits.charCodeAt(end - 1) === 48) end--;
    const fraction = point < 0 ? "" : digits.slice(point + 1, end);
    if (scale !== undefined && fraction.length > scale) {
      return scale === 0
        ? bad(cell, "is not a whole number", "不是整数")
        : bad(cell, `has more than ${scale} decimal places`, `的小数超过 ${scale} 位`);
    }
    if (whole === "-0" && fraction === "") whole = "0";
    if (whole.length > wholeDigits && whole.replace(/^-?0?/, "").length > wholeDigits) {
      return bad(
        cell,
        `has more than ${wholeDigits} digits before the decimal point`,
        `的整数部分超过 ${wholeDigits} 位`,
      );
    }
    const size = needsSize ? Number(digits) || 0 : 0;
    if (needsSize && size < min) return bad(cell, `is less than ${min}`, `小于 ${min}`);
    if (needsSize && size > max) return bad(cell, `is greater than ${max}`, `大于 ${max}`);
    if (column.type === "integer") return Number.isSafeInteger(size) ? size : whole;
    const padded = fraction.padEnd(scale ?? 0, "0");
    return padded === "" ? whole : `${whole}.${padded}`;
  };
}

export function notANumber(cell: Parameters<typeof bad>[0]): BadValue {
  return bad(cell, "is not a number", "不是数字");
}

function needsSeparator(text: string, given?: DecimalSeparator): BadValue {
  const [en, zh] = given
    ? [`does not fit the option "decimalSeparator", which is "${given}"`, `与 decimalSeparator 选项（"${given}"）不符`]
    : [
        'depends on which mark starts the decimals. Set the option "decimalSeparator" to "," or "."',
        '的小数点不明确。请把 decimalSeparator 选项设为 "," 或 "."',
      ];
  return bad(text, en, zh, "decimalSeparator");
}
