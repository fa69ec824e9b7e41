import { z } from "zod";
import { DATE_ORDERS } from "../formats/parse/date-text.js";
import { DECIMAL_SEPARATORS } from "../formats/parse/numbers.js";

export const uploadIdText: z.ZodString = z.string().min(1).max(64);

/** How to read a file, where its content doesn't settle that. */
export const readFields = {
  mapping: z
    .record(z.string().max(256), z.string().max(256).nullable())
    .optional()
    .describe("From a header in the file to a column's key, or to null to ignore it"),
  sheet: z.string().min(1).max(256).optional().describe('A sheet\'s name, or "all"'),
  encoding: z.string().min(1).max(64).optional().describe("Of a csv, such as utf-8, gbk or windows-1252"),
  dateOrder: z.enum(DATE_ORDERS).optional().describe("How to read 03/04/2026"),
  decimalSeparator: z.enum(DECIMAL_SEPARATORS).optional().describe("How to read 1.234 and 12,5"),
};

export const importFields = {
  uploadId: uploadIdText.describe("From POST /api/uploads"),
  ...readFields,
  dryRun: z.boolean().default(false).describe("Checks every row, and writes none"),
  onError: z
    .enum(["skip", "abort"])
    .default("skip")
    .describe("skip imports the good rows; abort checks every row first, and writes nothing if one fails"),
};

export const importOptions = z.object(importFields);
export type ImportOptions = z.output<typeof importOptions>;
