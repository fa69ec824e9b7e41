import type { Field } from "./fields.js";
import { isRecord } from "./plain.js";

export type Values = Record<string, unknown>;

/** What the controls start with: an earlier task's parameters, or else the schema's defaults. */
export function valuesOf(fields: readonly Field[], params: unknown = {}): Values {
  const given = isRecord(params) ? params : {};
  return Object.fromEntries(fields.map((field) => [field.key, shown(field, given[field.key] ?? field.schema.default)]));
}

function shown(field: Field, value: unknown): unknown {
  // Defaults inside an optional group would make it look filled in.
  if (field.type === "group") return value !== undefined || field.required ? valuesOf(field.fields, value) : undefined;
  if (value === undefined || value === null) return undefined;
  switch (field.type) {
    case "groups":
      return [value].flat().map((item) => valuesOf(field.fields, item));
    case "choices":
    case "days":
      return [value].flat();
    case "texts":
    case "numbers":
      return [value].flat().join("\n");
    case "json":
      return JSON.stringify(value, null, 2);
    default:
      return value;
  }
}

/** The parameters to send. What was left empty is left out. */
export function paramsOf(fields: readonly Field[], values: unknown): Values {
  const given = isRecord(values) ? values : {};
  const entries = fields.map((field) => [field.key, sent(field, given[field.key]) ?? field.schema.whenEmpty]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function sent(field: Field, value: unknown): unknown {
  if (field.type === "group") return field.required || isFilled(value) ? paramsOf(field.fields, value) : undefined;
  if (field.type === "flag") return value === true;
  if (!isFilled(value) && value !== false) return field.required && isListed(field) ? [] : undefined;
  switch (field.type) {
    case "groups":
      return (value as unknown[]).map((item) => paramsOf(field.fields, item));
    case "texts":
      return linesOf(String(value));
    case "numbers":
      return linesOf(String(value)).map(numberIn);
    case "number":
      return numberIn(String(value));
    case "json":
      return JSON.parse(String(value));
    case "text":
      return String(value).trim();
    default:
      return value;
  }
}

/** What is no number stays as it was typed, for a rule or the service to name. A Chinese keyboard types full-width digits. */
export function numberIn(text: string): number | string {
  const plain = text.normalize("NFKC").trim();
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : text;
}

export const isListed = ({ type }: Field): boolean => ["choices", "groups", "texts", "numbers", "days"].includes(type);

/** One item a line, as a column pasted from a spreadsheet has them. A comma may be part of an item. */
const linesOf = (text: string): string[] => text.split(/[\n\t]/).flatMap((line) => line.trim() || []);

function isFilled(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (isRecord(value)) return Object.values(value).some(isFilled);
  return value !== undefined && value !== null && String(value).trim() !== "";
}
