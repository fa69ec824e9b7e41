import type { Migration } from "../src/database/schema.js";

export const schedules: Migration = {
  name: "003-schedules",
  steps: (schema) => [
    schema.createTable("dms_schedule", {
      columns: {
        name: `${schema.key(100)} NOT NULL`,
        // Null for a schedule that a handler declares.
        definition: schema.text,
        paused: "TINYINT NOT NULL DEFAULT 0",
        ticked_until: `${schema.time} NOT NULL`,
        last_tick_time: schema.time,
        last_task_no: schema.key(64),
        error_msg: "VARCHAR(1024)",
        update_user: schema.key(255),
      },
      primaryKey: ["name"],
    }),
    schema.createTable("dms_scan_partition", {
      columns: {
        id: schema.id,
        biz_type: "INT NOT NULL",
        merchant_id: `${schema.key(64)} NOT NULL`,
        partition_type: `${schema.key(64)} NOT NULL`,
        scanned_until: `${schema.time} NOT NULL`,
        // What was due when its handler began to name it. Catching up to there is no lag.
        lag_from: schema.time,
        active: "TINYINT NOT NULL DEFAULT 1",
        failures: "INT NOT NULL DEFAULT 0",
        error_msg: "VARCHAR(1000)",
      },
      unique: { dms_scan_partition_key: ["biz_type", "merchant_id", "partition_type"] },
    }),
    schema.createTable("dms_scan_execution", {
      columns: {
        id: schema.id,
        partition_id: "BIGINT NOT NULL",
        window_start: `${schema.time} NOT NULL`,
        window_end: `${schema.time} NOT NULL`,
        status: "TINYINT NOT NULL",
        replay: "TINYINT NOT NULL",
        task_no: schema.key(64),
        claim_no: "INT",
        start_time: schema.time,
        finish_time: schema.time,
        message: "VARCHAR(1000)",
        create_user: `${schema.key(255)} NOT NULL`,
        create_time: `${schema.time} NOT NULL`,
      },
      indexes: {
        dms_scan_execution_window: ["partition_id", "window_start"],
        dms_scan_execution_age: ["create_time"],
      },
    }),
  ],
};
