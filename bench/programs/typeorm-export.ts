import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { stringify } from "csv-stringify/sync";
import { DataSource } from "typeorm";
import { type FileType, titleOf } from "../../src/formats/columns.js";
import { isMysql, MYSQL_OPTIONS } from "../data/connection.js";
import { type CellValue, CSV_OPTIONS, cellsOf, keysOf, type Layout, type Selection } from "../data/layout.js";
import { writeWithExceljs } from "./exceljs-writer.js";
import { givenJob, reportTime } from "./program.js";

export interface ExportJob {
  readonly location: string;
  readonly layout: Layout;
  readonly selection: Selection;
  readonly fileType: FileType;
  readonly path: string;
}

type Row = Record<string, unknown>;

const { location, layout, selection, fileType, path } = givenJob<ExportJob>();
const { where, sort } = selection;
/** 5,000 orders, and as many cells of a wider table. */
const pageRows = Math.min(5000, Math.ceil(60_000 / layout.columns.length));

const database = await new DataSource(
  isMysql(location)
    ? { type: "mysql", url: location, ...MYSQL_OPTIONS, bigNumberStrings: false }
    : { type: "better-sqlite3", database: location },
).initialize();

/** Raw rows, which come twice as quickly as entities. */
function pageAfter(last?: Row): Promise<Row[]> {
  const query = database.createQueryBuilder().select(keysOf(layout)).from(layout.table, "t").limit(pageRows);
  if (where) query.where(where);
  if (sort) query.orderBy(sort);
  if (last && sort) {
    query.andWhere(`${sort} >= :value AND (${sort} > :value OR id > :id)`, { value: last[sort], id: last.id });
  } else if (last) query.andWhere("id > :id", { id: last.id });
  return query.addOrderBy("id").getRawMany();
}

/** The database reads a page while the one before is written. */
async function* pages(): AsyncGenerator<CellValue[][]> {
  const cells = cellsOf(layout);
  for (let coming: Promise<Row[]> | undefined = pageAfter(); coming; ) {
    const rows: Row[] = await coming;
    coming = rows.length === pageRows ? pageAfter(rows.at(-1)) : undefined;
    await setImmediate();
    yield rows.map((row) => cells(Object.values(row)));
  }
}

/** The synchronous call on a page at a time spares csv-stringify a stream's work for each row. */
async function* csvText(): AsyncGenerator<string> {
  const options = { ...CSV_OPTIONS, escape_formulas: true };
  yield stringify([layout.columns.map((column) => titleOf(column, "en"))], { ...options, bom: true });
  for await (const page of pages()) yield stringify(page, options);
}

await reportTime(() =>
  fileType === "xlsx" ? writeWithExceljs(path, layout.columns, pages()) : pipeline(csvText(), createWriteStream(path)),
);
await database.destroy();
