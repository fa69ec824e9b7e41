import type { TypeCast } from "mysql2";
import type { EntityManager, QueryRunner } from "typeorm";
import type { Database } from "./database.js";
import { runStatement } from "./mysql/statement.js";
import { type Sql, sqlOn } from "./sql.js";
import { storable } from "./storable.js";

const AS_TEXT = ["DATE", "DATETIME"];

/** The values as our own pool gives them, whatever the host has set for times and big numbers. */
const typeCast: TypeCast = (field, asUsual) => {
  if (AS_TEXT.includes(field.type)) return field.string("ascii");
  const value = asUsual();
  return field.type === "LONGLONG" && value !== null ? Number(value) : value;
};

/** The platform's queries inside a caller's transaction: one of Taskport's, or one of a host's own TypeORM data source. */
export function sqlIn(tx: EntityManager, { sql, dialect }: Database): Sql {
  const { dataSource } = sql.manager;
  if (tx.dataSource.driver === dataSource.driver) return sqlOn(tx);
  const host = tx.queryRunner;
  if (!host?.isTransactionActive) throw new TypeError("tx must be the entity manager of an open transaction");

  const query = async (text: string, given: unknown[] = [], structured = false): Promise<unknown> => {
    const values = storable(given, dialect.zone);
    const result = await (dialect.name === "sqlite"
      ? host.query(text, values, true)
      : runStatement(await host.connect(), { sql: text, values, typeCast }));
    return structured ? result : result.raw;
  };
  const runner: QueryRunner = Object.assign(Object.create(host), { query });
  return Object.assign(sqlOn(dataSource.createEntityManager(runner)), { latest: sql });
}
