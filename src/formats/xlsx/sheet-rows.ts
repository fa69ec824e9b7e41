import type { WallTime } from "../../time/wall-time.js";
import { ByteBuffer, Snippet } from "../write/byte-buffer.js";
import { type CellSink, Unwritable } from "../write/cell-sink.js";
import { wallTimeText } from "../write/dates.js";
import { escapeCellText } from "./escapes.js";
import { wallToSerial } from "./serial-dates.js";

/** A column's letters, and its style's index for each kind of cell. */
export interface ColumnStyles {
  readonly letters: string;
  readonly text: number;
  readonly number: number;
  readonly date: number;
  readonly datetime: number;
}

/** A cell's XML is `start`, its row number, one of the others, then its value. */
type CellTags = Readonly<
  Record<"start" | "text" | "spacedText" | "number" | "date" | "datetime" | "boolean" | "error", Snippet>
>;

const MAX_CELL_LENGTH = 32_767;
const MAX_DIGITS = 15;
const MAX_DECIMALS = 30;
/** Any other code in an error cell makes Excel repair the file. */
const ERROR_CODES = new Set(["#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A"]);
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that XML forbids
const NEEDS_CARE = /[&<>\0-\x1F\uD800-\uDFFF\uFFFE\uFFFF]|_x/;

const ROW_START = new Snippet('<row r="');
const ROW_OPEN = new Snippet('">');
const ROW_END = new Snippet("</row>");
const TEXT_END = new Snippet("</t></is></c>");
const VALUE_END = new Snippet("</v></c>");

function tagsOf(styles: ColumnStyles): CellTags {
  const tag = (style: number, rest: string): Snippet => new Snippet(`" s="${style}"${rest}`);
  return {
    start: new Snippet(`<c r="${styles.letters}`),
    text: tag(styles.text, ' t="inlineStr"><is><t>'),
    spacedText: tag(styles.text, ' t="inlineStr"><is><t xml:space="preserve">'),
    number: tag(styles.number, "><v>"),
    date: tag(styles.date, "><v>"),
    datetime: tag(styles.datetime, "><v>"),
    boolean: tag(styles.number, ' t="b"><v>'),
    error: tag(styles.number, ' t="e"><v>'),
  };
}

/** Whether a spreadsheet keeps and shows every digit. Zeros that end a whole number count, as they do in an id. */
function fitsNumberCell(digits: string): boolean {
  if (digits.length <= MAX_DIGITS) return true;
  const [whole = "", fraction = ""] = digits.split(".");
  if (/[1-9]/.test(fraction.slice(MAX_DECIMALS))) return false;
  const decimals = fraction.slice(0, MAX_DECIMALS).replace(/0+$/, "");
  return (whole + decimals).replace(/^-?0*/, "").length <= MAX_DIGITS;
}

function escapeXml(text: string): string {
  return escapeCellText(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Writes cells as the `<row>` elements of a sheet. Strings are inline, so no row depends on another. */
export class SheetRows implements CellSink {
  private readonly columns: readonly CellTags[];
  private out = new ByteBuffer();
  private rowNumber = "";
  private column = 0;

  constructor(styles: readonly ColumnStyles[]) {
    this.columns = styles.map(tagsOf);
  }

  startRow(out: ByteBuffer, rowNumber: number): void {
    this.out = out;
    this.rowNumber = String(rowNumber);
    this.column = 0;
    out.snippet(ROW_START);
    out.text(this.rowNumber);
    out.snippet(ROW_OPEN);
  }

  endRow(): void {
    this.out.snippet(ROW_END);
  }

  blank(): void {
    this.column++;
  }

  text(text: string): void {
    if (text.length > MAX_CELL_LENGTH) {
      throw new Unwritable(
        {
          en: `the text has ${text.length} characters, and an xlsx cell holds at most 32,767; export as csv instead`,
          zh: `文本有 ${text.length} 个字符，而 xlsx 单元格最多容纳 32,767 个；请改为导出 csv`,
        },
        "fileType",
      );
    }
    if (text === "") {
      this.blank();
      return;
    }
    const tags = this.tags();
    const careful = NEEDS_CARE.test(text);
    const spaced = careful || text.charCodeAt(0) === 0x20 || text.charCodeAt(text.length - 1) === 0x20;
    this.cell(spaced ? tags.spacedText : tags.text, careful ? escapeXml(text) : text, TEXT_END);
  }

  digits(digits: string): void {
    if (fitsNumberCell(digits)) this.cell(this.tags().number, digits, VALUE_END);
    else this.text(digits);
  }

  float(value: number): void {
    this.cell(this.tags().number, String(value), VALUE_END);
  }

  boolean(value: boolean): void {
    this.cell(this.tags().boolean, value ? "1" : "0", VALUE_END);
  }

  date(midnight: WallTime): void {
    this.serial(this.tags().date, midnight);
  }

  datetime(wall: WallTime): void {
    this.serial(this.tags().datetime, wall);
  }

  error(code: string): void {
    if (ERROR_CODES.has(code)) this.cell(this.tags().error, code, VALUE_END);
    else this.text(code);
  }

  private serial(tag: Snippet, wall: WallTime): void {
    const serial = wallToSerial(wall);
    if (serial === undefined) this.text(wallTimeText(wall));
    else this.cell(tag, String(serial), VALUE_END);
  }

  private tags(): CellTags {
    return this.columns[this.column] as CellTags;
  }

  private cell(tag: Snippet, value: string, end: Snippet): void {
    const { out } = this;
    out.snippet(this.tags().start);
    out.text(this.rowNumber);
    out.snippet(tag);
    out.text(value);
    out.snippet(end);
    this.column++;
  }
}
