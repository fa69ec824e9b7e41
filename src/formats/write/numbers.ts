import { Unwritable } from "./cell-sink.js";
import { notA } from "./refusals.js";

const PLAIN_INTEGER = /^(?:0|-?[1-9]\d*)$/;
const PLAIN_DECIMAL = /^(?:-?[1-9]\d*(?:\.\d+)?|0(?:\.\d+)?)$/;
const ANY_NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

/** A number's text with no exponent, plus sign or leading zeros. It moves the point and never rounds. */
function plainDigits(text: string): string | undefined {
  if (PLAIN_DECIMAL.test(text)) return text;
  const match = ANY_NUMBER.exec(text);
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", exponent = "0"] = match;
  const point = whole.length + Number(exponent);
  const digits = "0".repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, "0");
  const before = digits.slice(0, Math.max(0, point)).replace(/^0+/, "") || "0";
  const after = digits.slice(Math.max(0, point));
  return `${sign === "-" && /[1-9]/.test(digits) ? "-" : ""}${before}${after && "."}${after}`;
}

function digitsOf(value: unknown): string | undefined {
  if (typeof value === "string") return plainDigits(value);
  return typeof value === "number" || typeof value === "bigint" ? plainDigits(String(value)) : undefined;
}

export function integerDigits(value: unknown): string {
  if (typeof value === "string" && PLAIN_INTEGER.test(value)) return value;
  if (Number.isSafeInteger(value)) return String(value);
  if (Number.isInteger(value)) {
    throw new Unwritable({
      en: `${value} is too large for a JavaScript number, and may have lost digits; read it as a string or a bigint`,
      zh: `${value} 超出 JavaScript 数字的精度，可能已丢失位数；请以字符串或 bigint 读取`,
    });
  }
  const digits = digitsOf(value)?.replace(/\.0+$/, "");
  if (digits === undefined || digits.includes(".")) throw notA(value, "an integer", "整数");
  return digits;
}

/** Pads to `scale` decimals. Any further decimals stay. */
export function decimalDigits(value: unknown, scale = 0): string {
  const digits = digitsOf(value);
  if (digits === undefined) throw notA(value, "a number", "数字");
  if (scale === 0) return digits;
  const point = digits.indexOf(".");
  return point < 0 ? `${digits}.${"0".repeat(scale)}` : digits.padEnd(point + 1 + scale, "0");
}
