import type { Chunks } from "../table-writer.js";
import { deflateEnd, deflateStart, joined, type Measure } from "./deflated.js";
import type { WorkbookFrame } from "./workbook-frame.js";
import { smallEntry, writeZip, type ZipEntry } from "./write-zip.js";

/** The deflated rows of one sheet. */
export interface SheetContent extends Measure {
  readonly rows: number;
}

/** Puts each sheet's share of the blocks, as it is, between that sheet's start and end. */
export async function* assembleWorkbook(
  frame: WorkbookFrame,
  sheets: readonly SheetContent[],
  blocks: Chunks,
): AsyncIterable<Uint8Array> {
  const source = new BlockBytes(blocks);
  const entries = [...frame.parts].map(([name, content]): ZipEntry => {
    const index = frame.sheetPaths.indexOf(name);
    const sheet = sheets[index];
    if (!sheet) return smallEntry(name, content);

    const xml = withLastRow(String(content), frame.headerRows + sheet.rows);
    const rowsAt = xml.indexOf("</sheetData>");
    const start = deflateStart(xml.slice(0, rowsAt));
    const end = deflateEnd(xml.slice(rowsAt));
    async function* chunks(size: number): AsyncIterable<Uint8Array> {
      yield start.bytes;
      yield* source.take(size);
      if (index === sheets.length - 1) await source.expectEnd();
      yield end.bytes;
    }
    return { name, ...joined(joined(start, sheet), end), chunks: chunks(sheet.deflatedSize) };
  });
  // Readers that stream a workbook need its styles and shared strings before its sheets.
  const isSheet = ({ name }: ZipEntry): number => Number(frame.sheetPaths.includes(name));
  try {
    yield* writeZip(entries.sort((a, b) => isSheet(a) - isSheet(b)));
  } finally {
    await source.close();
  }
}

/** Some readers believe a sheet's dimension and stop at its last row. */
function withLastRow(sheetXml: string, lastRow: number): string {
  return sheetXml.replace(/<dimension ref="[A-Z]+\d+:([A-Z]+)\d+"/, `<dimension ref="A1:$1${lastRow}"`);
}

/** Hands out the blocks' bytes by count, whatever the size of their chunks. */
class BlockBytes {
  private readonly chunks: AsyncGenerator<Uint8Array>;
  private rest: Uint8Array = new Uint8Array();

  constructor(blocks: Chunks) {
    this.chunks = (async function* () {
      yield* blocks;
    })();
  }

  async *take(size: number): AsyncIterable<Uint8Array> {
    for (let wanted = size; wanted > 0; ) {
      if (!(await this.hasMore())) throw new Error("The blocks hold fewer bytes than were written");
      const chunk = this.rest.subarray(0, wanted);
      this.rest = this.rest.subarray(chunk.length);
      wanted -= chunk.length;
      yield chunk;
    }
  }

  async expectEnd(): Promise<void> {
    if (await this.hasMore()) throw new Error("The blocks hold more bytes than were written");
  }

  async close(): Promise<void> {
    await this.chunks.return(undefined);
  }

  private async hasMore(): Promise<boolean> {
    while (this.rest.length === 0) {
      const next = await this.chunks.next();
      if (next.done) return false;
      this.rest = next.value;
    }
    return true;
  }
}
