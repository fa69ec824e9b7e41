import type { Block, Chunks, TableWriter, WritePosition } from "../table-writer.js";
import { BlockQueue } from "../write/block-queue.js";
import { fingerprintOf, type Table, writeCells } from "../write/table.js";
import { CsvRows } from "./csv-rows.js";

/** Without it, Excel reads the file in the system's legacy encoding. */
const BOM = Buffer.from("\uFEFF");

/** The start of a csv file: all of it, if there are no rows. */
export function csvHeader<Row>({ columns, delimiter }: Table<Row>): Buffer {
  const line = new CsvRows(delimiter);
  for (const { title } of columns) line.text(title);
  line.endRow();
  return Buffer.concat([BOM, line.take()]);
}

export class CsvWriter<Row> implements TableWriter<Row> {
  readonly fingerprint: string;
  private readonly queue = new BlockQueue();
  private readonly lines: CsvRows;
  private rows: number;

  constructor(
    private readonly table: Table<Row>,
    position?: WritePosition,
  ) {
    this.fingerprint = fingerprintOf("csv", table.identity);
    this.lines = new CsvRows(table.delimiter);
    this.rows = position?.rows ?? 0;
  }

  write(rows: readonly Row[]): Promise<Block> {
    return this.queue.add(
      () => this.encode(rows),
      (block) => block,
    );
  }

  async *assemble(blocks: Chunks): AsyncIterable<Uint8Array> {
    await this.queue.finished();
    yield csvHeader(this.table);
    yield* blocks;
  }

  private encode(rows: readonly Row[]): Block {
    for (const row of rows) {
      writeCells(this.table, row, ++this.rows, this.lines);
      this.lines.endRow();
    }
    return { bytes: this.lines.take(), position: { rows: this.rows } };
  }
}
