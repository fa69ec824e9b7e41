import type { Migration, Schema } from "../src/database/schema.js";

const cell = (schema: Schema): Record<string, string> => ({
  business_date: `${schema.date} NOT NULL`,
  merchant_id: `${schema.key(64)} NOT NULL`,
  create_user: `${schema.key(255)} NOT NULL`,
  biz_type: "INT NOT NULL",
  category: `${schema.key(64)} NOT NULL`,
});

const measures = {
  unfinished: "BIGINT NOT NULL",
  succeeded: "BIGINT NOT NULL",
  failed: "BIGINT NOT NULL",
  cancelled: "BIGINT NOT NULL",
  closed: "BIGINT NOT NULL",
  waited: "BIGINT NOT NULL",
  wait_ms: "BIGINT NOT NULL",
  ran: "BIGINT NOT NULL",
  run_ms: "BIGINT NOT NULL",
};

/** With `dms_task_owner`, one for each pair of the list's filters. */
const listIndexes = {
  dms_list_biz: "biz_type, task_status",
  dms_list_date: "business_date, biz_type, task_status",
  dms_list_category: "category, biz_type, task_status",
  dms_list_merchant: "merchant_id, biz_type, task_status",
  dms_list_user: "create_user, biz_type, task_status",
  dms_list_date_category: "business_date, category",
  dms_list_date_merchant: "business_date, merchant_id",
  dms_list_date_user: "business_date, create_user",
  dms_list_category_merchant: "category, merchant_id",
  dms_list_category_user: "category, create_user",
};

export const statistics: Migration = {
  name: "004-statistics",
  steps: (schema) => [
    schema.createTable("dms_stat_journal", {
      columns: { id: schema.id, ...cell(schema), ...measures, counters: `${schema.text} NOT NULL` },
    }),
    schema.createTable("dms_stat_rollup", {
      columns: {
        grain: "TINYINT NOT NULL",
        ...cell(schema),
        counter: `${schema.key(64)} NOT NULL`,
        ...measures,
        // Exact as far as a JSON number is, and no sum of workers' counters can overflow it.
        amount: "DOUBLE NOT NULL",
      },
      primaryKey: ["grain", "business_date", "merchant_id", "create_user", "biz_type", "category", "counter"],
      indexes: { dms_stat_owner: ["grain", "merchant_id", "create_user", "business_date"] },
    }),
    schema.createTable("dms_remote_lease", {
      columns: {
        task_id: "BIGINT NOT NULL",
        claim_no: "INT NOT NULL",
        lease: `${schema.key(64)} NOT NULL`,
        threshold: "VARCHAR(255)",
        newest: "VARCHAR(255) NOT NULL",
      },
      primaryKey: ["task_id", "claim_no"],
    }),
    Object.entries(listIndexes).map(([name, columns]) => ({
      sql: `CREATE INDEX ${name} ON dms_import_export_task (${columns})`,
    })),
  ],
};
