import type { ByteRange } from "./file-store.js";

// Windows reads a backslash as a slash, and S3's XML can't carry control characters or lone surrogates.
const UNSAFE_NAME = /^\.{0,2}$|[\\\p{Cc}\p{Cs}]/u;

/** Both stores accept the same keys: those that name a place below the root, in one way only. */
export function checkedKey(key: string): string {
  if (key.split("/").some((name) => UNSAFE_NAME.test(name))) {
    throw new RangeError(`${JSON.stringify(key)} is not a file key`);
  }
  return key;
}

export function checkedFolder(folder: string): string {
  if (!folder.endsWith("/")) throw new RangeError(`The folder ${JSON.stringify(folder)} must end in a slash`);
  return `${checkedKey(folder.slice(0, -1))}/`;
}

/** S3 would answer a malformed range with the whole file. */
export function checkRange(range: ByteRange | undefined): void {
  if (!range) return;
  const { start, end } = range;
  if (!Number.isSafeInteger(start) || !Number.isSafeInteger(end) || start < 0 || end < start) {
    throw new RangeError(`${start} to ${end} is not a range of bytes`);
  }
}
