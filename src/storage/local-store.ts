import { randomUUID } from "node:crypto";
import {
  access,
  constants,
  type FileHandle,
  mkdir,
  open,
  opendir,
  rename,
  rmdir,
  stat,
  unlink,
  writeFile,
} from "node:fs/promises";
import { constants as system } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Readable } from "node:stream";
import { feed } from "./feed.js";
import {
  type ByteRange,
  type FileContent,
  FileNotFoundError,
  type FileStore,
  type StoredFile,
  StoreUnavailableError,
} from "./file-store.js";
import { checkedFolder, checkedKey, checkRange } from "./keys.js";

const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;
const CREATE_ATTEMPTS = 100;
const READ_CHUNK_BYTES = 256 * 1024;

const MISSING = ["ENOENT", "ENOTDIR", "EISDIR"] as const;
const PASSING = ["ENOSPC", "EDQUOT", "EMFILE", "ENFILE", "EIO", "EROFS", "ESTALE"] as const;

/** Files in a folder that only the service's user can read. Several processes may share it. */
export class LocalStore implements FileStore {
  private readonly root: string;

  constructor(root: string) {
    this.root = resolve(root);
  }

  async put(key: string, content: FileContent, signal?: AbortSignal): Promise<void> {
    const path = this.pathOf(key);
    await feed(content, signal, (stream) => this.write(path, stream, signal).catch(explain));
  }

  async read(key: string, range?: ByteRange): Promise<Readable> {
    checkRange(range);
    const path = this.pathOf(key);
    const found = await stat(path).catch(ignoreMissing);
    const file = found?.isFile() && (await open(path).catch(ignoreMissing));
    if (!file) throw new FileNotFoundError(`There is no file ${key}`);
    return file.createReadStream({ start: range?.start, end: range?.end, highWaterMark: READ_CHUNK_BYTES });
  }

  /** Includes the `.tmp` files of unfinished writes, so that a sweep finds those that a killed process left. */
  async *list(folder: string): AsyncGenerator<StoredFile> {
    yield* this.walk(checkedFolder(folder));
  }

  async remove(keys: readonly string[]): Promise<void> {
    const paths = keys.map((key) => this.pathOf(key));
    for (const path of paths) await unlink(path).catch(ignoreMissing);
    for (const folder of new Set(paths.map((path) => dirname(path)))) await this.prune(folder);
  }

  async check(): Promise<void> {
    await mkdir(this.root, PRIVATE_FOLDER).catch(explain);
    await access(this.root, constants.R_OK | constants.W_OK).catch(explain);
  }

  close(): void {}

  private pathOf(key: string): string {
    return join(this.root, checkedKey(key));
  }

  private async *walk(folder: string): AsyncGenerator<StoredFile> {
    for await (const entry of (await opendir(join(this.root, folder)).catch(ignoreMissing)) ?? []) {
      const key = folder + entry.name;
      if (entry.isDirectory()) yield* this.walk(`${key}/`);
      const found = entry.isFile() && (await stat(join(this.root, key)).catch(ignoreMissing));
      if (found) yield { key, size: found.size, modified: found.mtime };
    }
  }

  private async write(path: string, stream: Readable, signal?: AbortSignal): Promise<void> {
    const folder = dirname(path);
    const temporary = join(folder, `${randomUUID()}.tmp`);
    try {
      const file = await create(temporary);
      await writeFile(file, stream)
        .then(() => file.sync())
        .finally(() => file.close());
      signal?.throwIfAborted();
      await rename(temporary, path);
    } catch (error) {
      await unlink(temporary).catch(() => {});
      await this.prune(folder);
      throw error;
    }
    // A new name survives a power cut only once its folder is synced, and any folder above it may be as new.
    await Promise.all([...this.upFrom(folder), this.root].map((above) => syncFolder(above).catch(ignoreMissing)));
  }

  /** `rmdir` is atomic and refuses a folder with anything in it, such as the temporary file of a running put. */
  private async prune(folder: string): Promise<void> {
    for (const above of this.upFrom(folder)) await rmdir(above).catch(() => {});
  }

  private upFrom(folder: string): string[] {
    return folder === this.root ? [] : [folder, ...this.upFrom(dirname(folder))];
  }
}

/** Until the file is in it, another process may prune the folder just made. */
async function create(path: string): Promise<FileHandle> {
  for (let attempt = 1; ; attempt++) {
    try {
      await mkdir(dirname(path), PRIVATE_FOLDER);
      return await open(path, "wx", 0o600);
    } catch (error) {
      if (!hasCode(error, MISSING) || attempt === CREATE_ATTEMPTS) throw error;
    }
  }
}

async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return; // It can't sync a folder.
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

/** Node has no `code` for EDQUOT or ESTALE, only their numbers. */
function hasCode(error: unknown, codes: readonly (keyof typeof system.errno)[]): error is Error {
  if (!(error instanceof Error)) return false;
  const { code, errno }: NodeJS.ErrnoException = error;
  return codes.some((name) => code === name || errno === -system.errno[name]);
}

function explain(error: unknown): never {
  if (!hasCode(error, PASSING)) throw error;
  throw new StoreUnavailableError(`The file store's disk is full or failing: ${error.message}`, { cause: error });
}

function ignoreMissing(error: unknown): undefined {
  return hasCode(error, MISSING) ? undefined : explain(error);
}
