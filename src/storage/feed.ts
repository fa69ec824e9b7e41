import { PassThrough, type Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { FileContent } from "./file-store.js";

/**
 * Hands `content` to `write` as a stream, and keeps the three ways to fail apart: the content's own error and the
 * signal's reason come back as they are, whatever `write` made of them or ran into while cleaning up.
 */
export async function feed(
  content: FileContent,
  signal: AbortSignal | undefined,
  write: (stream: Readable) => Promise<void>,
): Promise<void> {
  let failure: { readonly error: unknown } | undefined;
  async function* watched(): AsyncGenerator<Uint8Array> {
    try {
      yield* content;
    } catch (error) {
      failure = { error };
      throw new Error("The content failed", { cause: error });
    }
  }

  const stream = new PassThrough();
  // Not awaited: content that is waiting for its next chunk must not hold up an abort. Errors arrive by `stream`.
  pipeline(watched(), stream, { signal }).catch(() => {});
  try {
    signal?.throwIfAborted();
    await write(stream);
  } catch (error) {
    signal?.throwIfAborted();
    throw failure ? failure.error : error;
  } finally {
    stream.destroy();
  }
}
