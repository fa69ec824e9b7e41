import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^taskport$/, replacement: source("src/index.ts") },
      { find: /^taskport\/testing$/, replacement: source("src/testing/index.ts") },
    ],
  },
  test: {
    include: ["{test,handlers,templates}/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    globalSetup: "test/support/report-skips.ts",
  },
});
