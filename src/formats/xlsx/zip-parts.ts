import { createReadStream } from "node:fs";
import { pipeline, type Readable, type TransformOptions } from "node:stream";
import { crc32, createInflateRaw, type ZlibOptions } from "node:zlib";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { FormatError } from "../format-error.js";
import { checkUnpackedSize, READ_LIMITS, tooComplex } from "../read/limits.js";
import { damagedWorkbook, passwordProtected } from "../read/refusals.js";

const CHUNK_BYTES = 256 * 1024;
const STORED = 0;
/** The buffer lets the thread pool inflate the next chunk while this one is scanned. */
const INFLATE: ZlibOptions & TransformOptions = { chunkSize: CHUNK_BYTES, readableHighWaterMark: 2 * CHUNK_BYTES };

/** The parts of a workbook's ZIP container. Part names ignore letter case. */
export class ZipParts {
  private constructor(
    private readonly path: string,
    private readonly zip: ZipFile,
    private readonly entries: ReadonlyMap<string, Entry>,
  ) {}

  static async open(path: string): Promise<ZipParts> {
    let zip: ZipFile | undefined;
    try {
      zip = await yauzl.openPromise(path, { autoClose: false, decodeStrings: false });
      if (zip.entryCount > READ_LIMITS.zipEntries) throw tooComplex();
      const entries = new Map<string, Entry>();
      let directoryBytes = 0;
      for await (const entry of zip.eachEntry()) {
        directoryBytes += entry.fileNameLength + entry.extraFieldLength + entry.fileCommentLength;
        if (directoryBytes > READ_LIMITS.zipDirectoryBytes) throw tooComplex();
        if (entry.isEncrypted()) throw passwordProtected();
        entries.set(keyOf(entry.fileNameRaw.toString()), entry);
      }
      return new ZipParts(path, zip, entries);
    } catch (error) {
      zip?.close();
      throw blame(error, "its ZIP directory cannot be read");
    }
  }

  has(name: string): boolean {
    return this.entries.has(keyOf(name));
  }

  /** The unpacked size that the directory declares. `read` holds the part to it. */
  sizeOf(name: string): number {
    return this.entry(name).uncompressedSize;
  }

  /** Refuses parts that would unpack past the limits, without unpacking them. */
  checkSizes(names: readonly string[]): void {
    const size = names.reduce((sum, name) => sum + this.sizeOf(name), 0);
    checkUnpackedSize(size, this.zip.fileSize);
  }

  /** A part's bytes. Its size and checksum are checked if it is read to the end. */
  async *read(name: string): AsyncGenerator<Buffer> {
    const entry = this.entry(name);
    let size = 0;
    let checksum = 0;
    try {
      for await (const chunk of await this.unpack(entry)) {
        size += chunk.length;
        if (size > entry.uncompressedSize) break;
        checksum = crc32(chunk, checksum);
        for (let at = 0; at < chunk.length; at += CHUNK_BYTES) yield chunk.subarray(at, at + CHUNK_BYTES);
      }
    } catch (error) {
      throw blame(error, `${name} cannot be unpacked`);
    }
    if (size !== entry.uncompressedSize || checksum !== entry.crc32) {
      throw damagedWorkbook(`${name} does not match its checksum`);
    }
  }

  close(): void {
    this.zip.close();
  }

  /** yauzl's own streams work in chunks of 16 KB, and each costs a trip to the thread pool. */
  private async unpack(entry: Entry): Promise<AsyncIterable<Buffer> | Buffer[]> {
    if (entry.compressedSize === 0) return [];
    const { fileDataStart: start } = await this.zip.readLocalFileHeaderPromise(entry, { minimal: true });
    const end = start + entry.compressedSize - 1;
    const packed: Readable = createReadStream(this.path, { start, end, highWaterMark: CHUNK_BYTES });
    // A failure destroys the last stream, and so reaches its reader.
    return entry.compressionMethod === STORED ? packed : pipeline(packed, createInflateRaw(INFLATE), () => {});
  }

  private entry(name: string): Entry {
    const entry = this.entries.get(keyOf(name));
    if (!entry) throw damagedWorkbook(`${name} is missing`);
    return entry;
  }
}

function keyOf(name: string): string {
  return name.replaceAll("\\", "/").replace(/^\//, "").toLowerCase();
}

/** A failing disk is not the file's fault, and a retry may get past it. */
function blame(error: unknown, detail: string): unknown {
  return error instanceof FormatError || (error instanceof Error && "syscall" in error)
    ? error
    : damagedWorkbook(detail);
}
