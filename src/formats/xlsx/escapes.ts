/** What XML forbids, and CR, which XML parsers turn into LF. With the `u` flag only lone surrogates match. */
const UNWRITABLE = String.raw`\0-\x08\x0B-\x1F\uD800-\uDFFF\uFFFE\uFFFF`;
/** LibreOffice also decodes some codes of under four digits, as in `size_x2_red`. */
const CODE = "[0-9A-Fa-f]{1,4}";
/** An underscore needs escaping if it starts what reads as an escape, or will once the next character is escaped. */
const NEEDS_ESCAPE = new RegExp(`[${UNWRITABLE}]|_(?=x${CODE}[_${UNWRITABLE}])`, "gu");
/** Several times as fast as the exact pattern, and most text has none of these. */
const MAY_NEED_ESCAPE = new RegExp(`[${UNWRITABLE}_]`);
const ESCAPE = /_x([0-9A-Fa-f]{4})_/g;

/** Writes the characters that XML cannot hold as `_xHHHH_`. XML's own entities are a separate, later step. */
export function escapeCellText(text: string): string {
  if (!MAY_NEED_ESCAPE.test(text)) return text;
  return text.replace(NEEDS_ESCAPE, (found) => `_x${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`);
}

/** The reverse of `escapeCellText`, for text whose XML entities are already decoded. */
export function unescapeCellText(text: string): string {
  if (!text.includes("_x")) return text;
  return text.replace(ESCAPE, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}
