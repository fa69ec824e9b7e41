import { format, type SqlValue } from "mysql2";
import { batchesOf, connect, MYSQL_OPTIONS, mysqlInsert } from "../data/connection.js";
import { keysOf } from "../data/layout.js";
import { ORDERS, rowsOf } from "../data/shapes.js";
import { flat, givenJob, reportTime } from "./program.js";

export interface UpsertJob {
  readonly location: string;
  readonly rows: number;
}

const { location, rows } = givenJob<UpsertJob>();
const upsert = mysqlInsert(ORDERS.table, keysOf(ORDERS).slice(1), ORDERS.uniqueKey);
const statements = Array.from(batchesOf(rowsOf({ shape: ORDERS, rows }), ORDERS.batchRows), (batch) =>
  flat(format(upsert, [batch.map((row) => row.slice(1) as SqlValue[])], false, MYSQL_OPTIONS.timezone)),
);
const connection = await connect(location);

await reportTime(async () => {
  for (const statement of statements) await connection.query(statement);
});
await connection.close();
