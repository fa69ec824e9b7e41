import type { Migration } from "../src/database/schema.js";

export const notifications: Migration = {
  name: "005-notifications",
  steps: (schema) => [
    schema.createTable("dms_notification", {
      columns: {
        id: schema.id,
        message_id: "VARCHAR(64) NOT NULL",
        channel: `${schema.key(16)} NOT NULL`,
        task_id: "BIGINT",
        merchant_id: `${schema.key(64)} NOT NULL`,
        create_user: `${schema.key(255)} NOT NULL`,
        notice: `${schema.text} NOT NULL`,
        status: `${schema.key(16)} NOT NULL`,
        attempts: "INT NOT NULL DEFAULT 0",
        due_time: schema.time,
        holder: schema.key(36),
        lease_until: schema.time,
        error_msg: "VARCHAR(512)",
        sent_time: schema.time,
        read_flag: "TINYINT NOT NULL DEFAULT 0",
        create_time: `${schema.time} NOT NULL`,
      },
      indexes: {
        dms_notification_due: ["status", "channel", "due_time"],
        dms_notification_task: ["task_id"],
        dms_notification_inbox: ["merchant_id", "create_user", "channel"],
        dms_notification_unread: ["merchant_id", "create_user", "channel", "read_flag"],
      },
    }),
    schema.createTable("dms_notification_gate", {
      columns: { channel: `${schema.key(16)} NOT NULL`, holder: schema.key(36), open_time: schema.time },
      primaryKey: ["channel"],
    }),
    schema.createTable("dms_incident", {
      columns: {
        kind: `${schema.key(16)} NOT NULL`,
        subject: `${schema.key(100)} NOT NULL`,
        opener: `${schema.key(36)} NOT NULL`,
        create_time: `${schema.time} NOT NULL`,
      },
      primaryKey: ["kind", "subject"],
    }),
    schema.createTable("dms_download", {
      columns: {
        id: schema.id,
        task_no: `${schema.key(64)} NOT NULL`,
        biz_name: "VARCHAR(64) NOT NULL",
        file_name: "VARCHAR(256) NOT NULL",
        file_sha256: "CHAR(64)",
        via: "VARCHAR(8) NOT NULL",
        merchant_id: schema.key(64),
        user_id: schema.key(255),
        address: "VARCHAR(64) NOT NULL",
        byte_range: "VARCHAR(48)",
        create_time: `${schema.time} NOT NULL`,
      },
      indexes: {
        dms_download_task: ["task_no"],
        dms_download_user: ["user_id"],
        dms_download_merchant: ["merchant_id"],
        dms_download_time: ["create_time"],
      },
    }),
  ],
};
