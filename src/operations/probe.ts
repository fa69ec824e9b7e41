import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 2000;

/**
 * Makes a look at the database or the store safe to ask for often. Callers share one look and keep its answer for
 * `freshMs`; one that hangs is never joined by a second. Gives undefined if it fails, or takes over two seconds.
 */
export function probe<T>(
  look: () => Promise<T>,
  freshMs: number,
  onError: (error: unknown) => void,
): () => Promise<T | undefined> {
  let answer: Promise<T | undefined> | undefined;
  let failing = false;
  const start = async (): Promise<T | undefined> => {
    try {
      const seen = await look();
      failing = false;
      return seen;
    } catch (error) {
      if (!failing) onError(error);
      failing = true;
      return undefined;
    } finally {
      setTimeout(() => {
        answer = undefined;
      }, freshMs).unref();
    }
  };
  return () => {
    answer ??= start();
    return Promise.race([answer, sleep(PATIENCE_MS, undefined, { ref: false })]);
  };
}
