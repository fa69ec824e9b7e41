import type { Migration } from "../src/database/schema.js";

export const imports: Migration = {
  name: "002-imports",
  steps: (schema) => [
    schema.createTable("dms_import_upload", {
      columns: {
        upload_id: `${schema.key(64)} NOT NULL`,
        merchant_id: `${schema.key(64)} NOT NULL`,
        create_user: `${schema.key(255)} NOT NULL`,
        file_name: "VARCHAR(256) NOT NULL",
        file_size: "BIGINT NOT NULL",
        expire_time: `${schema.time} NOT NULL`,
      },
      primaryKey: ["upload_id"],
      indexes: { dms_upload_expiry: ["expire_time"], dms_upload_owner: ["merchant_id", "create_user"] },
    }),
    schema.createTable("dms_import_rejected_row", {
      columns: {
        task_id: "BIGINT NOT NULL",
        ordinal: "INT NOT NULL",
        sheet_index: "INT NOT NULL",
        row_no: "INT NOT NULL",
        overflow: "INT NOT NULL",
        text_length: "INT NOT NULL",
        problems: `${schema.text} NOT NULL`,
        cells: `${schema.text} NOT NULL`,
      },
      primaryKey: ["task_id", "ordinal"],
    }),
  ],
};
