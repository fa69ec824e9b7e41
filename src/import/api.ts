export { uploadFile } from "./feature.js";
export type { ImportContext } from "./import-context.js";
export { ImportHandler, type Reject, type RowKey } from "./import-handler.js";
export { upsertRows } from "./upsert-rows.js";
