import { setImmediate } from "node:timers/promises";
import ExcelJS from "exceljs";
import { titleOf } from "../../src/formats/columns.js";
import { type CellValue, type LayoutColumn, numberFormatOf, SHEET_ROWS } from "../data/layout.js";

/** exceljs has no back-pressure: unless the loop yields, nothing is compressed and the rows pile up in memory. */
const ROWS_PER_YIELD = 10;

/** exceljs's streaming writer at its quickest: inline strings, and one style object for each column. */
export async function writeWithExceljs(
  filename: string,
  columns: readonly LayoutColumn[],
  pages: AsyncIterable<CellValue[][]>,
): Promise<void> {
  const workbook = new ExcelJS.stream.xlsx.WorkbookWriter({ filename, useStyles: true, useSharedStrings: false });
  const styles = columns.map((column) => ({ numFmt: numberFormatOf(column) }));
  const addSheet = (): ExcelJS.Worksheet => {
    const added = workbook.addWorksheet(undefined, { views: [{ state: "frozen", ySplit: 1 }] });
    added.columns = columns.map((column) => ({ header: titleOf(column, "en"), width: 20 }));
    added.getRow(1).font = { bold: true };
    return added;
  };

  let sheet = addSheet();
  let rows = 1;
  for await (const page of pages) {
    for (const cells of page) {
      if (rows === SHEET_ROWS) {
        sheet.commit();
        sheet = addSheet();
        rows = 1;
      }
      const row = sheet.getRow(++rows);
      for (let at = 0; at < cells.length; at++) {
        if (cells[at] === null) continue;
        const cell = row.getCell(at + 1);
        cell.value = cells[at];
        // exceljs remembers styles by identity, and would serialize a column's inherited style anew for every cell.
        cell.style = styles[at] as Partial<ExcelJS.Style>;
      }
      row.commit();
      if (rows % ROWS_PER_YIELD === 0) await setImmediate();
    }
  }
  sheet.commit();
  await workbook.commit();
}
