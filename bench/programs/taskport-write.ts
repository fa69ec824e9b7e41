import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { orderColumns } from "../../handlers/orders/order.js";
import type { Columns } from "../../src/formats/columns.js";
import type { Block } from "../../src/formats/table-writer.js";
import { createWriter } from "../../src/formats/writers.js";
import { TimeZone } from "../../src/time/time-zone.js";
import { batchesOf } from "../data/connection.js";
import { ORDERS, rowsOf } from "../data/shapes.js";
import { flat, givenJob, reportTime } from "./program.js";

export interface WriteJob {
  readonly rows: number;
  readonly path: string;
}

const PAGE_ROWS = 5000;

const { rows, path } = givenJob<WriteJob>();
const fields = orderColumns.map((column) => column.field ?? column.key);
const pages = Array.from(batchesOf(rowsOf({ shape: ORDERS, rows }), PAGE_ROWS), (page) =>
  page.map((row) => Object.fromEntries(fields.map((field, at) => [field, flat(row[at])]))),
);
const layout = {
  title: "Orders",
  columns: orderColumns as Columns,
  locale: "en",
  zone: TimeZone.UTC,
  storedZone: TimeZone.UTC,
} as const;
// Loads the libraries before the clock starts.
await createWriter("xlsx", layout);

await reportTime(async () => {
  const writer = await createWriter("xlsx", layout);
  const blocks: Promise<Block>[] = [];
  for (const page of pages) {
    blocks.push(writer.write(page));
    // As in an export, one block is compressed while the next is built.
    await blocks.at(-2);
  }
  const bytes = (await Promise.all(blocks)).map((block) => block.bytes);
  await pipeline(writer.assemble(bytes), createWriteStream(path));
});
