/** What makes a spreadsheet run a csv field (OWASP's list), and the apostrophe, so that escaping can be undone. */
const ESCAPED_STARTS = new Set(Array.from("=+-@\t\r\n＝＋－＠'", (character) => character.charCodeAt(0)));

/** Puts an apostrophe before text that a spreadsheet would run as a formula. */
export function escapeFormula(text: string): string {
  return ESCAPED_STARTS.has(text.charCodeAt(0)) ? `'${text}` : text;
}

/** The exact reverse of `escapeFormula`. An apostrophe that it could not have added, as in `'t Hooft`, stays. */
export function unescapeFormula(text: string): string {
  return text.startsWith("'") && ESCAPED_STARTS.has(text.charCodeAt(1)) ? text.slice(1) : text;
}
