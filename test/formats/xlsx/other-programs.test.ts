import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import Papa from "papaparse";
import { afterAll, beforeAll, expect, it } from "vitest";
import { writeTemplate } from "../../../src/formats/writers.js";
import { unescapeCellText } from "../../../src/formats/xlsx/escapes.js";
import { lacks, program } from "../../support/needs.js";
import { fileOf, firstSheetOf, layoutOf } from "../write/files.js";

const layout = layoutOf(
  [
    { key: "id", type: "integer" },
    { key: "text", type: "text" },
    { key: "at", type: "datetime" },
  ],
  { zone: "Europe/Berlin" },
);

const wall = (text) => ({ wall: text });
/** Each row as the database gives it, then the id and the datetime that a reader should find. */
const cases = [
  ["9223372036854775807", "00123", "2026-03-29 00:59:59", "9223372036854775807", wall("2026-03-29T01:59:59.000")],
  [0, "=1+1", "2026-03-29 01:00:00", 0, wall("2026-03-29T03:00:00.000")],
  [null, "👩‍👩‍👧 订单 é", "2026-10-25 00:30:00", null, "2026-10-25T02:30:00+02:00"],
  [123456789012345n, "a\x01b\x1Fc", "2026-10-25 01:30:00", 123456789012345, "2026-10-25T02:30:00+01:00"],
  [-5, "_x0041_ _x0041_x0042_", "2026-10-25 02:00:00.123", -5, wall("2026-10-25T03:00:00.123")],
  [1, ' <a href="x">&amp; ', null, 1, null],
  [2, "two\nlines", null, 2, null],
  [3, "size_x2_ _x41_ _xA_ _x01f_ _x5F_ _x20_ _X000A_", null, 3, null],
];
const expected = [["id", "text", "at"], ...cases.map(([, text, , id, at]) => [id, text, at])];

/** exceljs and openpyxl hand over an inline string's `_xHHHH_` undecoded. */
const decoded = (cell) => (typeof cell === "string" ? unescapeCellText(cell) : cell);

const folder = mkdtempSync(join(tmpdir(), "taskport-"));
const path = join(folder, "export.xlsx");

beforeAll(async () => {
  const rows = cases.map(([id, text, at]) => ({ id, text, at }));
  writeFileSync(path, await fileOf("xlsx", layout, rows.slice(0, 3), rows.slice(3)));
});

afterAll(() => rmSync(folder, { recursive: true }));

const python = (script, file) => JSON.parse(execFileSync(program("python3"), ["-c", script, file]));

it("exceljs reads the values that were written", async () => {
  const sheet = await firstSheetOf(readFileSync(path));
  const read = (cell) => (cell instanceof Date ? wall(cell.toISOString().slice(0, -1)) : decoded(cell));
  const rows = sheet.getRows(1, sheet.rowCount).map((row) => [1, 2, 3].map((n) => read(row.getCell(n).value)));
  expect(rows).toEqual(expected);
});

it.skipIf(lacks("openpyxl")).each(["False", "True"])("openpyxl reads the same values (read_only=%s)", (readOnly) => {
  const script = `
import json, sys, openpyxl
sheet = openpyxl.load_workbook(sys.argv[1], read_only=${readOnly}).active
print(json.dumps(list(sheet.values), default=lambda at: {"wall": at.isoformat(timespec="milliseconds")}))`;
  expect(python(script, path).map((row) => row.map(decoded))).toEqual(expected);
});

it.skipIf(lacks("openpyxl"))("openpyxl finds a template's note and drop-down", async () => {
  const template = join(folder, "template.xlsx");
  const columns = [{ key: "gift", type: "boolean", required: true }];
  writeFileSync(template, await writeTemplate("xlsx", layoutOf(columns, { locale: "zh" })));
  const script = `
import json, sys, openpyxl
sheet = openpyxl.load_workbook(sys.argv[1]).active
print(json.dumps([sheet["A1"].comment.text, sheet.data_validations.dataValidation[0].formula1]))`;
  expect(python(script, template)).toEqual(["必填", '"是,否"']);
});

it.skipIf(lacks("soffice"))("LibreOffice shows the same values", () => {
  const profile = `-env:UserInstallation=${pathToFileURL(join(folder, "profile"))}`;
  const asShownInUtf8 = "csv:Text - txt - csv (StarCalc):44,34,76";
  execFileSync(program("soffice"), [profile, "--headless", "--convert-to", asShownInUtf8, "--outdir", folder, path]);
  const { data } = Papa.parse(readFileSync(join(folder, "export.csv"), "utf8"), { skipEmptyLines: true });
  const shown = (cell) => cell?.wall?.slice(0, -4).replace("T", " ") ?? String(cell ?? "");
  expect(data).toEqual(expected.map((row) => row.map(shown)));
});
