import type { Cell } from "../cells.js";
import type { FileType } from "../columns.js";

export interface Sheet {
  /** A csv has one sheet, with no name. */
  readonly name: string | undefined;
  readonly visible: boolean;
}

export interface SheetRow {
  /** The row's number in Excel, from 1. */
  readonly number: number;
  /** From column A. An xlsx row ends at its last filled cell; a csv row has all the fields of its line. */
  readonly cells: readonly Cell[];
}

/** An open xlsx or csv file. Whatever is wrong with the file is thrown as a `FormatError`. */
export interface Spreadsheet {
  readonly type: FileType;
  /** csv only. */
  readonly dialect?: { readonly encoding: string; readonly delimiter: string };
  /** xlsx only: whether its date serials count from 1904. */
  readonly date1904?: boolean;
  /** The worksheets in tab order. There is at least one that is visible. */
  readonly sheets: readonly Sheet[];
  /**
   * The rows that hold a cell, in batches that take a few milliseconds each. Every call gives the same rows,
   * though not always in the same batches.
   */
  rows(sheet: Sheet): AsyncIterable<SheetRow[]>;
  /**
   * Goes through the sheets to their ends, far faster than `rows`, to refuse a broken file before any of it is used.
   * Gives about how many rows they have.
   */
  verify(sheets: readonly Sheet[], signal?: AbortSignal): Promise<number>;
  /** Frees the memory and scratch space. */
  close(): void;
}

export interface OpenOptions {
  /** csv: a WHATWG label such as `utf-8`, `gbk` or `windows-1252`. Detected if absent. */
  readonly encoding?: string;
  /** xlsx: where shared strings go once they pass their memory budget. Defaults to the system's temporary folder. */
  readonly scratchDir?: string;
  /** csv: how many of a row's cells are expected headers. The delimiter that yields the most wins. */
  countHeaders?(cells: readonly Cell[]): number;
}
