import { readFile, writeFile } from "node:fs/promises";
import type { Bench } from "../harness/bench.js";
import { type Digest, digestRows } from "./digest.js";
import { type Dataset, nameOf, rowsOf } from "./shapes.js";

export async function readDigest(path: string): Promise<Digest> {
  return new Uint32Array(new Uint8Array(await readFile(path)).buffer);
}

export async function keptDigest(bench: Bench, name: string, compute: () => Promise<Digest>): Promise<Digest> {
  return readDigest(await bench.file(`${name}.digest`, async (path) => writeFile(path, await compute())));
}

/** What a file or a table with the whole dataset must hold. */
export function digestOf(bench: Bench, dataset: Dataset): Promise<Digest> {
  return keptDigest(bench, nameOf(dataset), () => digestRows(dataset.shape, rowsOf(dataset)));
}

/** A peer's wrong output is only noted, but Taskport's has no time worth reporting. */
export function mustBeRight(problem: string | undefined): void {
  if (problem) throw new Error(`Taskport's output is wrong: ${problem}`);
}
