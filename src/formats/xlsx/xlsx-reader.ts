import { tmpdir } from "node:os";
import { READ_LIMITS, unpacksTooLarge } from "../read/limits.js";
import { damagedWorkbook } from "../read/refusals.js";
import type { OpenOptions, Sheet, SheetRow, Spreadsheet } from "../read/spreadsheet.js";
import { readWorkbook, type Workbook, type Worksheet } from "./read-workbook.js";
import { SharedStrings, STRINGS_BUDGET } from "./shared-strings.js";
import { SheetScanner } from "./sheet-scanner.js";
import { XmlScanner } from "./xml-scanner.js";
import { ZipParts } from "./zip-parts.js";

const TAIL_BYTES = 4096;
const ROW_END = Buffer.from("w>");
/** Whole chunks with no end of a row or a string. A cell past the limit spans more than this. */
const LONG_STRETCH_BYTES = READ_LIMITS.cellCharacters / 4;
const ROOT_END = /<\/([^<>:]+:)?(worksheet|sst)\s*>|<([^<>:]+:)?(worksheet|sst)\b[^<>]*\/>/;

/** One `rows` loop runs at a time, since all sheets load their strings from one stream. */
export class XlsxReader implements Spreadsheet {
  readonly type = "xlsx";
  readonly sheets: readonly Worksheet[];
  readonly date1904: boolean;

  private readonly stringChunks: AsyncGenerator<Buffer>;
  private readonly strings: SharedStrings;

  private constructor(
    private readonly zip: ZipParts,
    private readonly workbook: Workbook,
    scratchDir: string,
  ) {
    this.sheets = workbook.sheets;
    this.date1904 = workbook.date1904;
    const part = workbook.stringsPart ?? "sharedStrings.xml";
    const budget = workbook.stringsPart ? Math.min(STRINGS_BUDGET, 4 * zip.sizeOf(part)) : 0;
    this.stringChunks = zip.read(part);
    this.strings = new SharedStrings(new XmlScanner(part, this.stringChunks), Math.max(budget, 64), scratchDir);
  }

  static async open(path: string, options: OpenOptions): Promise<XlsxReader> {
    const zip = await ZipParts.open(path);
    try {
      const workbook = await readWorkbook(zip);
      zip.checkSizes(largeParts(workbook, workbook.sheets));
      const { stringsBytes } = READ_LIMITS;
      if (workbook.stringsPart && zip.sizeOf(workbook.stringsPart) > stringsBytes) throw unpacksTooLarge(stringsBytes);
      return new XlsxReader(zip, workbook, options.scratchDir ?? tmpdir());
    } catch (error) {
      zip.close();
      throw error;
    }
  }

  async *rows(sheet: Sheet): AsyncGenerator<SheetRow[]> {
    const { part } = sheet as Worksheet;
    const chunks = this.zip.read(part);
    try {
      yield* new SheetScanner(new XmlScanner(part, chunks), this.strings, this.workbook).batches();
    } finally {
      await chunks.return(undefined);
    }
  }

  /**
   * Checks each part's checksum, and that its writer got as far as closing it. The thread pool does the inflating.
   * The cells are read only if a row or a string is long enough to be past a limit.
   */
  async verify(sheets: readonly Sheet[], signal?: AbortSignal): Promise<number> {
    let rows = 0;
    let longest = 0;
    for (const part of largeParts(this.workbook, sheets as readonly Worksheet[])) {
      const isStrings = part === this.workbook.stringsPart;
      let tail = Buffer.alloc(0);
      let stretch = 0;
      for await (const chunk of this.zip.read(part)) {
        signal?.throwIfAborted();
        if (!isStrings) rows += countRowEnds(chunk);
        stretch = chunk.includes(isStrings ? "si>" : "row>") ? 0 : stretch + chunk.length;
        longest = Math.max(longest, stretch);
        tail = Buffer.concat([tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
      }
      const unused = tail.length === 0 && isStrings;
      if (!unused && !ROOT_END.test(tail.toString())) throw damagedWorkbook(`${part} ends too early`);
    }
    if (longest > LONG_STRETCH_BYTES)
      for (const sheet of sheets) for await (const _ of this.rows(sheet)) signal?.throwIfAborted();
    return rows;
  }

  close(): void {
    this.stringChunks.return(undefined).catch(() => {});
    this.strings.close();
    this.zip.close();
  }
}

/** The `w>` of `</row>`: a search goes by its first byte, and `w` is rare in a sheet where `<` and `r` are not. */
function countRowEnds(xml: Buffer): number {
  let count = 0;
  for (let at = xml.indexOf(ROW_END); at >= 0; at = xml.indexOf(ROW_END, at + 2)) count++;
  return count;
}

function largeParts({ stringsPart }: Workbook, sheets: readonly Worksheet[]): string[] {
  return [...(stringsPart ? [stringsPart] : []), ...sheets.map((sheet) => sheet.part)];
}
