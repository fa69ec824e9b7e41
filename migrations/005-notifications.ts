import type { Migration } from "../src/database/schema.js";

export const notifications: Migration = { name: "005-notifications", steps: () => [] };
