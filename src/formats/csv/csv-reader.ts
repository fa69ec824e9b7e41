import { takeTurn } from "../../time/turns.js";
import type { Cell } from "../cells.js";
import { FormatError } from "../format-error.js";
import { cellTooLong, READ_LIMITS, rowTooLong, tooManyColumns } from "../read/limits.js";
import { emptyFile } from "../read/refusals.js";
import type { OpenOptions, Sheet, SheetRow, Spreadsheet } from "../read/spreadsheet.js";
import { looksDamaged } from "./damaged-text.js";
import { decodeText, detectEncoding } from "./decode-text.js";
import { DELIMITERS } from "./delimiters.js";
import { unescapeFormula } from "./formula-escape.js";
import { splitRecords } from "./split-records.js";

const SEP_LINE = /^"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)/i;
/** How other systems keep Excel from making a number of `00123`. */
const TEXT_FORMULA = /^="([^"]*)"$/;
const SAMPLE_RECORDS = 100;
const SAMPLE_CHARACTERS = 32_000;

interface Dialect {
  readonly encoding: string;
  readonly delimiter: string;
}

export class CsvReader implements Spreadsheet {
  readonly type = "csv";
  readonly sheets: readonly Sheet[] = [{ name: undefined, visible: true }];

  /** @param skipped The length of a `sep=` line, which Excel neither shows nor counts. */
  private constructor(
    private readonly path: string,
    readonly dialect: Dialect,
    private readonly skipped: number,
  ) {}

  static async open(path: string, options: OpenOptions): Promise<CsvReader> {
    const encoding = options.encoding ?? (await detectEncoding(path));
    let start = "";
    for await (const text of decodeText(path, encoding)) {
      start += text;
      if (start.length >= SAMPLE_CHARACTERS) break;
    }
    if (start.length < SAMPLE_CHARACTERS && start.trim() === "") throw emptyFile();
    const [line = "", delimiter = chooseDelimiter(start, options)] = SEP_LINE.exec(start) ?? [];
    return new CsvReader(path, { encoding, delimiter }, line.length);
  }

  async *rows(): AsyncGenerator<SheetRow[]> {
    for await (const { first, records } of this.records()) {
      const rows: SheetRow[] = [];
      records.forEach((fields, index) => {
        if (fields.some((field) => field !== "")) rows.push({ number: first + index, cells: fields.map(cellOf) });
      });
      if (rows.length > 0) yield rows;
    }
  }

  async verify(_sheets: readonly Sheet[], signal?: AbortSignal): Promise<number> {
    let rows = 0;
    for await (const { records } of this.records()) {
      signal?.throwIfAborted();
      for (const fields of records) if (fields.some((field) => field !== "")) rows++;
    }
    return rows;
  }

  close(): void {}

  private async *records(): AsyncGenerator<{ first: number; records: string[][] }> {
    const { delimiter } = this.dialect;
    let first = 1;
    let pending = "";
    let unfinished = 0;
    for await (const { text, last } of this.pieces()) {
      pending += text;
      // Waiting until an unfinished record has doubled keeps its rereading linear.
      if (!last && pending.length < 2 * unfinished && pending.length <= READ_LIMITS.csvRowSize) continue;
      const { records, broken, rest } = splitRecords(pending, delimiter);
      records.forEach((fields, index) => {
        if (fields.length > READ_LIMITS.columns) throw tooManyColumns(first + index);
        if (pending.length > READ_LIMITS.cellCharacters && fields.some(isTooLong)) throw cellTooLong(first + index);
      });
      yield { first, records };
      first += records.length;
      if (broken || (last && rest !== "")) throw unclosedQuote(first);
      if (rest.length > READ_LIMITS.csvRowSize)
        throw rest.includes('"') ? unclosedQuote(first, true) : rowTooLong(first, READ_LIMITS.csvRowSize);
      pending = rest;
      unfinished = rest.length;
      await takeTurn();
    }
  }

  /** The text after any `sep=` line, and then a line end to finish the last record. */
  private async *pieces(): AsyncGenerator<{ text: string; last: boolean }> {
    let skip = this.skipped;
    for await (const text of decodeText(this.path, this.dialect.encoding)) {
      yield { text: text.slice(skip), last: false };
      skip = 0;
    }
    yield { text: "\n", last: true };
  }
}

function cellOf(field: string): Cell {
  if (looksDamaged(field)) return { error: field.trim(), asText: true };
  const text = field.startsWith('="') ? field.replace(TEXT_FORMULA, "$1") : unescapeFormula(field);
  return text === "" ? null : text;
}

function isTooLong(field: string): boolean {
  return field.length > READ_LIMITS.cellCharacters;
}

/**
 * The delimiter that brings out the expected header, or else the one that gives the most rows of one width.
 * papaparse's own guess goes by the first rows, so a title above the header misleads it.
 */
function chooseDelimiter(start: string, { countHeaders }: OpenOptions): string {
  const scores = DELIMITERS.map((delimiter) => {
    const records = splitRecords(`${start}\n`, delimiter)
      .records.filter((fields) => fields.join("") !== "")
      .slice(0, SAMPLE_RECORDS);
    const headers = Math.max(0, ...records.map((fields) => countHeaders?.(fields.map(cellOf)) ?? 0));
    if (headers > 0) return 1e9 * headers;
    const widths = records.map((fields) => fields.length).filter((width) => width > 1);
    return Math.max(0, ...widths.map((width) => widths.filter((other) => other === width).length * 1e6 + width));
  });
  return DELIMITERS[scores.indexOf(Math.max(...scores))] as string;
}

function unclosedQuote(row: number, pastLimit = false): FormatError {
  const [en, zh] = pastLimit ? [", or is larger than the limit for a row", "，或该行超出大小上限"] : ["", ""];
  return new FormatError({
    en: `Row ${row} has an unclosed quote (")${en}. Close the quote at the end of its cell, and double any quote inside the cell ("").`,
    zh: `第 ${row} 行的引号（"）没有闭合${zh}。请在单元格末尾补上引号，单元格内部的引号要写成两个（""）。`,
  });
}
