import { createWriteStream } from "node:fs";
import { Readable, Writable } from "node:stream";
import { TextReader, ZipWriter } from "@zip.js/zip.js";
import { columnLetters } from "../../src/formats/cells.js";
import { titleOf } from "../../src/formats/columns.js";
import { batchesOf } from "./connection.js";
import { type CellValue, cellsOf, SHEET_ROWS, serialOf } from "./layout.js";
import { type Dataset, rowsOf } from "./shapes.js";

const HEAD = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATED = `${SCHEMAS}/officeDocument/2006/relationships`;
const CONTENT = "application/vnd.openxmlformats-officedocument.spreadsheetml";
/** Style 1 is a date and time. */
const STYLES =
  `<styleSheet ${MAIN}><fonts count="1"><font/></fonts><fills count="1"><fill><patternFill/></fill></fills>` +
  '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>' +
  '<cellXfs count="2"><xf numFmtId="0"/><xf numFmtId="22" applyNumberFormat="1"/></cellXfs></styleSheet>';

const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/**
 * A workbook to import, with its parts in the order that Excel saves them. Taskport's writer has no shared strings,
 * and exceljs would take longer over this than the import that is being timed.
 */
export async function writeWorkbook(path: string, dataset: Dataset, strings: "shared" | "inline"): Promise<void> {
  const zip = new ZipWriter(Writable.toWeb(createWriteStream(path)), { zip64: false, useWebWorkers: false });
  const add = (name: string, xml: Iterable<string>): Promise<unknown> =>
    zip.add(name, Readable.toWeb(Readable.from(xml, { objectMode: false })) as ReadableStream);
  const sheets = Array.from({ length: Math.ceil(dataset.rows / (SHEET_ROWS - 1)) }, (_, at) => at + 1);
  for (const [name, xml] of Object.entries(smallParts(sheets))) await zip.add(name, new TextReader(HEAD + xml));

  const shared = new Map<string, number>();
  const textXml = (text: string): string => {
    if (strings === "inline") return `t="inlineStr"><is><t>${escaped(text)}</t></is>`;
    if (!shared.has(text)) shared.set(text, shared.size);
    return `t="s"><v>${shared.get(text)}</v>`;
  };
  for (const sheet of sheets) await add(`xl/worksheets/sheet${sheet}.xml`, sheetXml(dataset, sheet, textXml));
  await zip.add("xl/styles.xml", new TextReader(HEAD + STYLES));
  await add("xl/sharedStrings.xml", sharedStringsXml(shared));
  await zip.close();
}

function* sheetXml({ shape, rows }: Dataset, sheet: number, textXml: (text: string) => string): Generator<string> {
  const letters = shape.columns.map((_, at) => columnLetters(at));
  const valueXml = (cell: NonNullable<CellValue>): string => {
    if (typeof cell === "string") return ` ${textXml(cell)}`;
    return typeof cell === "number" ? `><v>${cell}</v>` : ` s="1"><v>${serialOf(cell)}</v>`;
  };
  let number = 0;
  const rowXml = (cells: readonly CellValue[]): string => {
    number++;
    const xml = cells.map((cell, at) => (cell === null ? "" : `<c r="${letters[at]}${number}"${valueXml(cell)}</c>`));
    return `<row r="${number}">${xml.join("")}</row>`;
  };

  const first = (sheet - 1) * (SHEET_ROWS - 1);
  const end = Math.min(rows, first + SHEET_ROWS - 1);
  const cells = cellsOf(shape);
  yield `${HEAD}<worksheet ${MAIN}><dimension ref="A1:${letters.at(-1)}${end - first + 1}"/><sheetData>`;
  yield rowXml(shape.columns.map((column) => titleOf(column, "en")));
  for (const batch of batchesOf(rowsOf({ shape, rows: end }, first))) yield batch.map(cells).map(rowXml).join("");
  yield "</sheetData></worksheet>";
}

function* sharedStringsXml(shared: ReadonlyMap<string, number>): Generator<string> {
  yield `${HEAD}<sst ${MAIN} uniqueCount="${shared.size}">`;
  for (const batch of batchesOf(shared.keys())) yield batch.map((text) => `<si><t>${escaped(text)}</t></si>`).join("");
  yield "</sst>";
}

function smallParts(sheets: readonly number[]): Record<string, string> {
  const parts = [
    ...sheets.map((sheet) => ({ kind: "worksheet", target: `worksheets/sheet${sheet}.xml` })),
    ...["styles", "sharedStrings"].map((kind) => ({ kind, target: `${kind}.xml` })),
  ];
  const relationships = (related: typeof parts): string =>
    `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${related
      .map(({ kind, target }, at) => `<Relationship Id="rId${at + 1}" Type="${RELATED}/${kind}" Target="${target}"/>`)
      .join("")}</Relationships>`;
  const types = [...parts, { kind: "sheet.main", target: "workbook.xml" }].map(
    ({ kind, target }) => `<Override PartName="/xl/${target}" ContentType="${CONTENT}.${kind}+xml"/>`,
  );
  const tabs = sheets.map((sheet) => `<sheet name="Sheet${sheet}" sheetId="${sheet}" r:id="rId${sheet}"/>`);
  return {
    "[Content_Types].xml":
      `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="rels" ` +
      `ContentType="application/vnd.openxmlformats-package.relationships+xml"/>${types.join("")}</Types>`,
    "_rels/.rels": relationships([{ kind: "officeDocument", target: "xl/workbook.xml" }]),
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATED}"><workbookPr/><sheets>${tabs.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relationships(parts),
  };
}
