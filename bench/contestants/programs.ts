import { join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build, type Plugin } from "esbuild";
import type { Bench } from "../harness/bench.js";
import { ROOT, run } from "../harness/processes.js";
import type { Trial } from "../harness/trial.js";

export const PROGRAMS: string = join(ROOT, "bench/programs");
/** Beside bench/, so that packages and relative paths are found as they are from there. */
const COMPILED = join(ROOT, ".cache");

/** Taskport's own modules come from the build that users run. */
const builtSource: Plugin = {
  name: "built-source",
  setup(compiler) {
    compiler.onResolve({ filter: /\.\.\/src\// }, ({ path, resolveDir }) => ({
      path: pathToFileURL(join(ROOT, "dist", relative(ROOT, resolve(resolveDir, path)))).href,
      external: true,
    }));
  },
};

/** A program times its own work, after it has started up, and ends by printing a trial's fields as JSON. */
export async function runTimed(bench: Bench, name: string, command: string, args: readonly string[]): Promise<Trial> {
  const { stdout, ...ended } = await run(command, args);
  const { version, ...printed } = JSON.parse(stdout.trim().split("\n").at(-1) ?? "");
  if (version) bench.versions.set(name, version);
  return { ...ended, ...printed };
}

/** Compiled first, since a TypeScript loader would add to the program's time and memory. */
export async function runScript<Job>(bench: Bench, name: string, job: Job, flags: string[] = []): Promise<Trial> {
  const outfile = join(COMPILED, `bench-${name}.js`);
  await bench.once(outfile, () =>
    build({
      entryPoints: [join(PROGRAMS, `${name}.ts`)],
      outfile,
      bundle: true,
      platform: "node",
      format: "esm",
      packages: "external",
      external: ["taskport"],
      plugins: [builtSource],
    }),
  );
  return runTimed(bench, name, process.execPath, [...flags, outfile, JSON.stringify(job)]);
}
