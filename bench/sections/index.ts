import type { Section } from "../harness/bench.js";
import { csvExport, largeExport, xlsxExport } from "./exports.js";
import { writing } from "./writing.js";

/** What plain `npm run bench` runs. */
export const HEADLINE: Readonly<Record<string, Section>> = {
  export: xlsxExport,
  "export-csv": csvExport,
  write: writing,
};

export const SECTIONS: Readonly<Record<string, Section>> = {
  ...HEADLINE,
  "large-export": largeExport,
};
