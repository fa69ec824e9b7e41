import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { titleOf } from "../../src/formats/columns.js";
import { profileFlags } from "../contestants/deployment.js";
import { checkFile, measureFile } from "../contestants/exports.js";
import { PROGRAMS, runScript, runTimed } from "../contestants/programs.js";
import { batchesOf } from "../data/connection.js";
import { digestOf } from "../data/expected.js";
import { cellsOf, numberFormatOf, serialOf } from "../data/layout.js";
import { type Dataset, nameOf, ORDERS, rowsOf } from "../data/shapes.js";
import type { Bench } from "../harness/bench.js";
import { atMost, count, faster } from "../harness/findings.js";
import { run } from "../harness/processes.js";
import { NotInstalled, type Trial } from "../harness/trial.js";
import type { WriteJob } from "../programs/taskport-write.js";

/** Both sides hold every row in memory before they start, so their peaks say nothing and are left out. */
export async function writing(bench: Bench): Promise<void> {
  const { rows } = bench.options;
  const dataset = { shape: ORDERS, rows };
  const expected = await digestOf(bench, dataset);
  const work = `xlsx writing alone, ${count(rows)} orders`;
  const ours = await measureFile(
    bench,
    `Taskport, ${work}`,
    { shape: ORDERS, fileType: "xlsx", expected },
    async (path) => {
      const { seconds } = await runScript<WriteJob>(bench, "taskport-write", { rows, path }, profileFlags(bench));
      return { seconds };
    },
  );
  const peer = await bench.peer("libxlsxwriter", work, async () => {
    const path = bench.scratch("peer.xlsx");
    const { seconds } = await writeWithLibxlsxwriter(bench, dataset, path);
    return { seconds, ...(await checkFile(path, ORDERS, expected)) };
  });
  bench.report(faster(work, ours, peer, 3));
  bench.report(atMost("xlsx writing alone: file size", "fileBytes", ours, peer));
}

async function writeWithLibxlsxwriter(bench: Bench, dataset: Dataset, path: string): Promise<Trial> {
  const program = bench.scratch("libxlsxwriter");
  await run("cc", ["-O2", "-o", program, join(PROGRAMS, "libxlsxwriter.c"), "-lxlsxwriter"]).catch((error: Error) => {
    throw new NotInstalled(`needs cc and libxlsxwriter's header (${error.message})`);
  });
  const cells = await bench.file(`${nameOf(dataset)}.cells`, (to) =>
    pipeline(cellText(dataset), createWriteStream(to)),
  );
  return runTimed(bench, "libxlsxwriter", program, [cells, path, ...dataset.shape.columns.map(numberFormatOf)]);
}

function* cellText(dataset: Dataset): Generator<string> {
  const cells = cellsOf(dataset.shape);
  yield `${dataset.shape.columns.map((column) => titleOf(column, "en")).join("\0")}\0`;
  for (const batch of batchesOf(rowsOf(dataset))) {
    const values = batch.flatMap(cells).map((cell) => (cell instanceof Date ? serialOf(cell) : cell));
    yield `${values.join("\0")}\0`;
  }
}
