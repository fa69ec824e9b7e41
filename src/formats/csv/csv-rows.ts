import { formatWallDate, type WallTime } from "../../time/wall-time.js";
import { ByteBuffer } from "../write/byte-buffer.js";
import { type CellSink, Unwritable } from "../write/cell-sink.js";
import { wallTimeText } from "../write/dates.js";
import { decimalDigits } from "../write/numbers.js";
import { escapeFormula } from "./formula-escape.js";

/** Semicolons and tabs are quoted too: a spreadsheet that splits on them could find a formula inside a field. */
const NEEDS_QUOTES = /[",;\t\r\n]/;
const NEEDS_CARE = /[",;\t\r\n\uD800-\uDFFF]/;
const LONE_SURROGATE = /\p{Surrogate}/u;
const COMMA = 0x2c;
const QUOTE = 0x22;

/** Writes cells as lines of csv. */
export class CsvRows implements CellSink {
  private readonly out = new ByteBuffer();
  private lineStart = 0;

  /** Removes and returns the lines written so far. */
  take(): Buffer {
    const lines = Buffer.from(this.out.contents());
    this.out.length = this.lineStart = 0;
    return lines;
  }

  endRow(): void {
    const { out } = this;
    out.length--; // the last field's comma
    // Readers skip an empty line, so a row of one empty field is quoted.
    out.text(out.length === this.lineStart ? '""\r\n' : "\r\n");
    this.lineStart = out.length;
  }

  blank(): void {
    this.out.byte(COMMA);
  }

  text(text: string): void {
    const escaped = escapeFormula(text);
    if (NEEDS_CARE.test(escaped)) this.carefulField(escaped);
    else this.field(escaped);
  }

  digits(digits: string): void {
    this.field(digits);
  }

  float(value: number): void {
    // Past 15 digits the exponent stays, as the sign that a spreadsheet lost some.
    this.field(Math.abs(value) < 1e15 ? decimalDigits(value) : value.toExponential().toUpperCase());
  }

  boolean(value: boolean): void {
    this.field(value ? "TRUE" : "FALSE");
  }

  date(midnight: WallTime): void {
    this.field(formatWallDate(midnight));
  }

  datetime(wall: WallTime): void {
    this.field(wallTimeText(wall));
  }

  error(code: string): void {
    this.text(code);
  }

  private field(text: string): void {
    this.out.text(text);
    this.out.byte(COMMA);
  }

  private carefulField(text: string): void {
    if (LONE_SURROGATE.test(text)) {
      throw new Unwritable({
        en: "the text has half of a Unicode character (a lone surrogate), which csv cannot hold; export as xlsx instead",
        zh: "文本含有不完整的 Unicode 字符（孤立代理项），csv 无法保存；请改为导出 xlsx",
      });
    }
    const quoted = NEEDS_QUOTES.test(text);
    if (quoted) this.out.byte(QUOTE);
    this.out.text(text.replaceAll('"', '""'));
    if (quoted) this.out.byte(QUOTE);
    this.out.byte(COMMA);
  }
}
