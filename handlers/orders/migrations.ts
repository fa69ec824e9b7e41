import type { Migration } from "taskport";

export const migrations: readonly Migration[] = [
  {
    name: "orders/001-tables",
    steps: (schema) => [
      schema.createTable("orders", {
        columns: {
          id: schema.id,
          order_no: `${schema.key(64)} NOT NULL`,
          merchant_id: `${schema.key(64)} NOT NULL`,
          customer_name: "VARCHAR(128) NOT NULL",
          phone: "VARCHAR(32) NOT NULL",
          address: "VARCHAR(512) NOT NULL",
          sku: "VARCHAR(64) NOT NULL",
          quantity: "INT NOT NULL",
          amount: `${schema.decimal(12, 2)} NOT NULL`,
          status: "VARCHAR(16) NOT NULL",
          created_at: `${schema.time} NOT NULL`,
          remark: schema.text,
        },
        unique: { orders_number: ["merchant_id", "order_no"] },
        indexes: { orders_time: ["created_at"] },
      }),
      schema.createTable("problem_parcels", {
        columns: {
          id: schema.id,
          order_id: "BIGINT NOT NULL",
          tracking_no: "VARCHAR(64) NOT NULL",
          carrier: "VARCHAR(64) NOT NULL",
          problem: "VARCHAR(32) NOT NULL",
          reported_at: `${schema.time} NOT NULL`,
          resolved: "TINYINT NOT NULL",
        },
        indexes: { problem_parcels_order: ["order_id"] },
      }),
    ],
  },
];
