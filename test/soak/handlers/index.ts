import { setTimeout as sleep } from "node:timers/promises";
import { defineBusiness, ImportHandler, upsertRows } from "taskport";

export const lines = defineBusiness({
  migrations: [
    {
      name: "soak-lines",
      steps: (schema) => [
        schema.createTable("soak_lines", {
          columns: { id: schema.id, task_no: `${schema.key(64)} NOT NULL`, line: "INT NOT NULL CHECK (line > 0)" },
          indexes: { soak_lines_task: ["task_no"] },
        }),
      ],
    },
  ],
});

/** Only inserts, into a table with no unique key, so a row that was applied twice shows. */
export class LineImport extends ImportHandler {
  biz = { type: 100, name: "line-import" };
  columns = [{ key: "line", type: "integer", required: true }];
  batchSize = 100;

  keyOf(row) {
    return row.line;
  }

  /** The pauses give kills time to land, between transactions and inside them. */
  async validate() {
    await sleep(30);
  }

  async save(rows, tx, ctx) {
    await upsertRows(
      tx,
      "soak_lines",
      rows.map(({ line }) => ({ task_no: ctx.taskNo, line })),
    );
    await sleep(3);
  }
}
