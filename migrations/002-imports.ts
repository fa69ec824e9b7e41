import type { Migration } from "../src/database/schema.js";

export const imports: Migration = { name: "002-imports", steps: () => [] };
