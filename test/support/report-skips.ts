import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    skipLog: string;
  }
}

/** Vitest's global setup. Test files run in processes of their own, so `lacks` reports through a file. */
export default function reportSkips(project: TestProject): () => void {
  const folder = mkdtempSync(join(tmpdir(), "taskport-skips-"));
  const log = join(folder, "log");
  writeFileSync(log, "");
  project.provide("skipLog", log);

  return () => {
    const lines = new Set(readFileSync(log, "utf8").split("\n").filter(Boolean).sort());
    rmSync(folder, { recursive: true });
    let heading: string | undefined;
    for (const line of lines) {
      const [want, file = ""] = line.split("\t");
      if (want !== heading) console.log(`Skipped for want of ${want}, suites in:`);
      console.log(`  ${relative(project.config.root, file)}`);
      heading = want;
    }
    if (lines.size > 0) console.log("`bash .ci/run` installs the servers and programs, and skips nothing.");
  };
}
