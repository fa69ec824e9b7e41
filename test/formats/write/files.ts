import { buffer } from "node:stream/consumers";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader } from "@zip.js/zip.js";
import ExcelJS from "exceljs";
import { createWriter } from "../../../src/formats/writers.js";
import { TimeZone } from "../../../src/time/time-zone.js";

export function layoutOf(columns, { zone = "UTC", storedZone = "UTC", ...rest } = {}) {
  const zones = { zone: TimeZone.named(zone), storedZone: TimeZone.named(storedZone) };
  return { title: "Orders", columns, locale: "en", ...zones, ...rest };
}

/** Writes every page without waiting for the one before, and assembles the file. */
export async function fileFrom(writer, ...pages) {
  const blocks = await Promise.all(pages.map((page) => writer.write(page)));
  return buffer(writer.assemble(blocks.map(({ bytes }) => bytes)));
}

export async function fileOf(fileType, layout, ...pages) {
  return fileFrom(await createWriter(fileType, layout), ...pages);
}

/** A workbook's parts as text, with their checksums checked. */
export async function partsOf(file) {
  const zip = new ZipReader(new Uint8ArrayReader(new Uint8Array(file)), { checkCrc32: true, useWebWorkers: false });
  const parts = {};
  for (const entry of await zip.getEntries()) {
    parts[entry.filename] = Buffer.from(await entry.getData(new Uint8ArrayWriter())).toString();
  }
  return parts;
}

export async function firstSheetOf(file, options) {
  return (await new ExcelJS.Workbook().xlsx.load(file, options)).worksheets[0];
}
