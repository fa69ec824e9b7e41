import { delimiter, join } from "node:path";
import { profileFlags } from "../contestants/deployment.js";
import { PROGRAMS, runScript, runTimed } from "../contestants/programs.js";
import { differences, digestFile } from "../data/digest.js";
import { digestOf, mustBeRight, readDigest } from "../data/expected.js";
import { inputFile } from "../data/input-files.js";
import { allOrders, ORDERS } from "../data/shapes.js";
import type { Bench } from "../harness/bench.js";
import { atMost, count, faster } from "../harness/findings.js";
import { run } from "../harness/processes.js";
import { NotInstalled } from "../harness/trial.js";
import type { ReadJob } from "../programs/taskport-read.js";

export async function reading(bench: Bench): Promise<void> {
  const dataset = allOrders(bench);
  const { rows } = dataset;
  const path = await inputFile(bench, dataset, "xlsx");
  const expected = await digestOf(bench, dataset);
  const work = `xlsx reading alone, ${count(rows)} orders`;

  // On both sides the timed pass only goes through the rows, and another pass takes their digest.
  mustBeRight(differences(expected, await digestFile(path, ORDERS)));
  const ours = await bench.measure(`Taskport, ${work}`, () =>
    runScript<ReadJob>(bench, "taskport-read", { path, rows }, profileFlags(bench)),
  );
  const peer = await bench.peer("python-calamine", work, async () => {
    const digest = bench.scratch("calamine.digest");
    const args = [join(PROGRAMS, "read_with_calamine.py"), path, digest, ...ORDERS.columns.map(({ type }) => type)];
    const trial = await runTimed(bench, "python-calamine", await pythonWithCalamine(bench), args);
    return { ...trial, note: differences(expected, await readDigest(digest)) ?? trial.note };
  });
  bench.report(faster(work, ours, peer, 2));
  bench.report(atMost("xlsx reading alone: peak RSS", "peakBytes", ours, peer, 1 / 3));
}

async function pythonWithCalamine({ options }: Bench): Promise<string> {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "python3"));
  for (const python of options.python ? [options.python] : onPath) {
    if (await run(python, ["-c", "import python_calamine"]).then(Boolean, () => false)) return python;
  }
  throw new NotInstalled("needs a python3 with python-calamine, on PATH or given by --python");
}
