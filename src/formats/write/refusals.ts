import { inspect } from "node:util";
import { Unwritable } from "./cell-sink.js";

/** A value as a message quotes it: short, and without an object's contents. */
export function shown(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (value instanceof Date || typeof value !== "object") return inspect(value);
  return value instanceof Uint8Array ? "[binary]" : `[${value?.constructor?.name ?? "Object"}]`;
}

export function notA(value: unknown, en: string, zh: string): Unwritable {
  return new Unwritable({ en: `${shown(value)} is not ${en}`, zh: `${shown(value)} 不是${zh}` });
}
