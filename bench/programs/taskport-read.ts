import "../../src/formats/xlsx/xlsx-reader.js";
import { openSpreadsheet } from "../../src/formats/read/open-spreadsheet.js";
import { givenJob, reportTime } from "./program.js";

export interface ReadJob {
  readonly path: string;
  /** Without the headers. */
  readonly rows: number;
}

const { path, rows } = givenJob<ReadJob>();

await reportTime(async () => {
  const file = await openSpreadsheet(path);
  let read = -file.sheets.length;
  for (const sheet of file.sheets) for await (const batch of file.rows(sheet)) read += batch.length;
  file.close();
  if (read !== rows) throw new Error(`Read ${read} rows instead of ${rows}`);
});
