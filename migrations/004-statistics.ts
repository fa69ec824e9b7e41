import type { Migration } from "../src/database/schema.js";

export const statistics: Migration = { name: "004-statistics", steps: () => [] };
