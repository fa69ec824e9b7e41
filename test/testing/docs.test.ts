import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { CHECKOUT } from "../support/cli.js";

it("runs the manual's example in plain Node, and lets the process end", async () => {
  const [, example] = /```ts\n([^`]+)```/.exec(readFileSync(`${CHECKOUT}docs/testing.md`, "utf8"));
  const script = `import assert from "node:assert/strict";\n${example}\nconsole.log(rows.length > 2);`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], {
    cwd: CHECKOUT,
  });
  expect(stdout).toBe("true\n");
});
