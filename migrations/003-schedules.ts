import type { Migration } from "../src/database/schema.js";

export const schedules: Migration = { name: "003-schedules", steps: () => [] };
