import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { crc32, deflateRawSync } from "node:zlib";
import { afterAll } from "vitest";
import { describeProblem, inspect, openTable } from "../../../src/formats/readers.js";

export const folder = mkdtempSync(join(tmpdir(), "taskport-read-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

let files = 0;

/** The name has no extension, since the format is told from the content. */
export function saved(content) {
  const path = join(folder, String(files++));
  writeFileSync(path, content);
  return path;
}

/** A ZIP of the parts. `sizes` makes its directory lie about their unpacked sizes. */
export function zip(parts, { sizes = {}, stored = false } = {}) {
  const bodies = [];
  const directory = [];
  let offset = 0;
  for (const [name, content] of Object.entries(parts)) {
    const bytes = Buffer.from(content);
    const packed = stored ? bytes : deflateRawSync(bytes, { level: 1 });
    const shared = Buffer.concat([
      words(2, 20, 0, stored ? 0 : 8, 0, 33),
      words(4, crc32(bytes), packed.length, sizes[name] ?? bytes.length),
      words(2, name.length, 0),
    ]);
    directory.push(
      words(4, 0x02014b50),
      words(2, 20),
      shared,
      words(2, 0, 0, 0),
      words(4, 0, offset),
      Buffer.from(name),
    );
    bodies.push(Buffer.concat([words(4, 0x04034b50), shared, Buffer.from(name), packed]));
    offset += bodies.at(-1).length;
  }
  const listing = Buffer.concat(directory);
  const end = [words(4, 0x06054b50, 0), words(2, bodies.length, bodies.length), words(4, listing.length, offset)];
  return Buffer.concat([...bodies, listing, ...end, words(2, 0)]);
}

function words(width, ...values) {
  const bytes = Buffer.alloc(width * values.length);
  for (const [index, value] of values.entries()) bytes.writeUIntLE(value, index * width, width);
  return bytes;
}

export function relationships(...targets) {
  const base = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const items = targets.map(([type, part], i) => `<Relationship Id="r${i}" Type="${base}/${type}" Target="${part}"/>`);
  return `<Relationships>${items.join("")}</Relationships>`;
}

/** Row XML. A cell is text, a number, null, or `{xml}`. */
export function rowsXml(...rows) {
  const cellXml = (cell) => {
    if (cell === null) return "<c/>";
    if (typeof cell === "number") return `<c><v>${cell}</v></c>`;
    return cell.xml ?? `<c t="inlineStr"><is><t>${cell}</t></is></c>`;
  };
  return rows.map((cells) => `<row>${cells.map(cellXml).join("")}</row>`).join("");
}

/** A workbook's parts, from each sheet's row XML. Style n shows `formats[n]`, an id or a code. */
export function workbookParts(sheets, { strings, formats = [0, 14, 22], date1904 = false, hidden = [] } = {}) {
  const named = Object.entries(typeof sheets === "string" ? { Sheet1: sheets } : sheets);
  const tabs = named.map(
    ([name], i) => `<sheet name="${name}" r:id="r${i}"${hidden.includes(name) ? ' state="hidden"' : ""}/>`,
  );
  const codes = formats.map((code, i) => (code.length ? `<numFmt numFmtId="${164 + i}" formatCode='${code}'/>` : ""));
  const styles = formats.map((code, i) => `<xf numFmtId="${code.length ? 164 + i : code}"/>`);
  return {
    "_rels/.rels": relationships(["officeDocument", "xl/workbook.xml"]),
    "xl/workbook.xml": `<workbook><workbookPr date1904="${date1904}"/><sheets>${tabs.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relationships(
      ...named.map((_, i) => ["worksheet", `sheet${i}.xml`]),
      ["styles", "/xl/styles.xml"],
      ["sharedStrings", "strings.xml"],
    ),
    "xl/styles.xml": `<styleSheet><numFmts>${codes.join("")}</numFmts><cellXfs>${styles.join("")}</cellXfs></styleSheet>`,
    ...(strings && { "xl/strings.xml": `<sst>${strings.map((runs) => `<si>${runs}</si>`).join("")}</sst>` }),
    ...Object.fromEntries(
      named.map(([, rows], i) => [`xl/sheet${i}.xml`, `<worksheet><sheetData>${rows}</sheetData></worksheet>`]),
    ),
  };
}

export const workbook = (sheets, options) => zip(workbookParts(sheets, options));

export async function inspected(content, options) {
  return JSON.parse(await text(inspect(saved(content), options)));
}

/** Each row's values or, if it is rejected, `row N: its problems`. */
export async function imported(content, columns, options) {
  const table = await openTable(saved(content), columns, options);
  try {
    await table.verify();
    const results = [];
    for await (const { rows } of table.batches()) {
      for (const { number, values, problems } of rows) {
        results.push(values ?? `row ${number}: ${problems.map((p) => describeProblem(p, columns, "en")).join("; ")}`);
      }
    }
    return results;
  } finally {
    table.close();
  }
}
