// Starts `taskport demo` in the current folder, and follows what it prints: the console's link and the curl line.
import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const demo = spawn("node_modules/.bin/taskport", ["demo"], {
  env: { ...process.env, TASKPORT_PORT: "0" },
  stdio: ["ignore", "pipe", "inherit"],
  timeout: 120_000,
});
const exited = once(demo, "exit");

async function textOf(url) {
  const response = await fetch(url);
  assert.equal(response.status, 200, `${url} answered ${response.status}`);
  return response.text();
}

try {
  const lines = [];
  for await (const line of createInterface(demo.stdout)) {
    lines.push(line.trim());
    if (line.includes("curl ")) break;
  }
  demo.stdout.resume();
  const pages = lines.filter((line) => line.startsWith("http://"));
  assert.equal(pages.length, 2, `Expected links to the console and the API reference in:\n${lines.join("\n")}`);
  for (const page of pages) {
    const scripts = [...(await textOf(page)).matchAll(/src="([^"]+\.js)"/g)];
    assert.notEqual(scripts.length, 0, `${page} has no script`);
    for (const [, script] of scripts) await textOf(new URL(script, page));
  }
  assert.ok(JSON.parse(execSync(`${lines.at(-1)} --silent --fail`, { encoding: "utf8" })).taskNo);
} finally {
  demo.kill();
}
assert.deepEqual(await exited, [0, null]);
console.log("The demo serves its console, its API reference and its API");
