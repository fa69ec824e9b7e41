import { stringify } from "csv-stringify/sync";
import { type CellValue, dateText } from "../data/layout.js";

/** The synchronous call on a page at a time is quicker than csv-stringify's stream. */
export async function* csvText(
  headers: readonly string[],
  pages: AsyncIterable<CellValue[][]> | Iterable<CellValue[][]>,
  { bom = true, escapeFormulas = true } = {},
): AsyncGenerator<string> {
  const options = { record_delimiter: "\r\n", escape_formulas: escapeFormulas, cast: { date: dateText } };
  yield stringify([headers], { ...options, bom });
  for await (const page of pages) yield stringify(page, options);
}
