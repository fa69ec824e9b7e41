import type { EntityMetadata, ObjectLiteral, SelectQueryBuilder } from "typeorm";
import { RawSqlResultsToEntityTransformer } from "typeorm/query-builder/transformer/RawSqlResultsToEntityTransformer.js";
import { type EntityColumn, needsNoHydration } from "../../database/entity-values.js";
import { Fragment } from "../../database/fragment.js";
import { Query, type SqlRow } from "../../database/sql.js";
import type { SortColumn, SortedQuery } from "./sorted-query.js";

type Builder = SelectQueryBuilder<ObjectLiteral>;
type Finish = SortedQuery<ObjectLiteral>["finish"];

/** Rows come as `getMany` would give them, or as `getRawMany` would where every selection has an alias. */
export function sortedBuilder<Row extends ObjectLiteral>(
  source: SelectQueryBuilder<Row>,
  order: readonly SortColumn[],
): SortedQuery<Row> {
  const builder = source.clone() as Builder;
  const map = builder.expressionMap;
  if (map.skip || map.take) throw new TypeError("keysetPage does the paging: remove skip and take from the query");
  if (!map.limit) builder.orderBy();
  const metadata = map.mainAlias?.hasMetadata ? map.mainAlias.metadata : undefined;
  const grouped = map.groupBys.length > 0 || map.selectDistinct;
  const joined = map.joinAttributes.length > 0 || map.aliases.filter(({ type }) => type === "from").length > 1;

  const pathOf = (key: string): string => {
    const isProperty =
      !map.selects.some(({ aliasName }) => aliasName === key) && metadata?.findColumnWithPropertyPath(key);
    return isProperty ? `${builder.alias}.${key}` : key;
  };
  const paths = order.map((key) => ({ ...key, column: pathOf(key.column) }));
  const primaryKey = grouped
    ? []
    : (metadata?.primaryColumns ?? []).map(({ propertyPath }) => `${builder.alias}.${propertyPath}`);
  // The primary key breaks ties, in the last key's direction, so that one index can give the whole order.
  const descending = paths.at(-1)?.descending ?? false;
  for (const column of primaryKey) if (!paths.some((key) => key.column === column)) paths.push({ column, descending });

  const finish =
    metadata && selectsEntity(builder) ? entitiesOf(builder, metadata, joined) : (raw: SqlRow[]): SqlRow[] => raw;
  const keys = paths.map((key, at) => ({ ...key, column: selected(builder, key.column, `sort_key_${at}`) }));
  const [text, values] = builder.getQueryAndParameters();
  const query = new Query(builder.dataSource.createEntityManager(), new Fragment(text, values));
  return { query, keys, unique: primaryKey.length > 0 && !joined, finish: finish as SortedQuery<Row>["finish"] };
}

/** The result column that holds `path`. The brackets keep TypeORM from renaming the entity's own column instead. */
function selected(builder: Builder, path: string, spareName: string): string {
  const found = builder.expressionMap.selects.find(
    ({ selection, aliasName }) => aliasName && [aliasName, selection, selection.slice(1, -1)].includes(path),
  );
  if (found?.aliasName) return found.aliasName;
  if (!path.includes(".")) return path;
  builder.addSelect(`(${path})`, spareName);
  return spareName;
}

function selectsEntity({ alias, expressionMap }: Builder): boolean {
  return expressionMap.selects.some(({ selection, aliasName }) => !aliasName && isOf(alias, selection));
}

const isOf = (alias: string, selection: string): boolean => selection === alias || selection.startsWith(`${alias}.`);

function entitiesOf(builder: Builder, metadata: EntityMetadata, joined: boolean): Finish {
  const { expressionMap: map, dataSource } = builder;
  const flat = map.selects.every(({ selection, aliasName }) => aliasName || isOf(builder.alias, selection));
  if (flat && isPlain(metadata)) return plainRows(builder, metadata, joined);

  map.queryEntity = true;
  return async (raw) => {
    const entities = new RawSqlResultsToEntityTransformer(map, dataSource.driver, []).transform(
      raw,
      map.findAliasByName(builder.alias),
    );
    await dataSource.createQueryRunner().broadcaster.broadcast("Load", metadata, entities);
    return entities;
  };
}

/** An entity that is no more than its columns: no methods, listeners, embedded parts or subclasses. */
function isPlain({ target, embeddeds, afterLoadListeners, childEntityMetadatas }: EntityMetadata): boolean {
  if (embeddeds.length + afterLoadListeners.length + childEntityMetadatas.length > 0) return false;
  let prototype = typeof target === "function" ? target.prototype : Object.prototype;
  while (prototype !== Object.prototype && Reflect.ownKeys(prototype).length === 1)
    prototype = Object.getPrototypeOf(prototype);
  return prototype === Object.prototype;
}

/** Has the database name the columns as the entity's properties, which halves the time that TypeORM takes to read them. */
function plainRows(builder: Builder, metadata: EntityMetadata, joined: boolean): Finish {
  const { alias, expressionMap: map } = builder;
  const chosen = new Set(map.selects.flatMap(({ selection, aliasName }) => (aliasName ? [] : [selection])));
  const pathOf = (column: EntityColumn): string => `${alias}.${column.propertyPath}`;
  const columns = metadata.columns.filter(
    (column) =>
      !column.isVirtual && (column.isPrimary || chosen.has(pathOf(column)) || (chosen.has(alias) && column.isSelect)),
  );
  const extras = map.selects.filter(({ aliasName }) => aliasName);
  map.selects = [
    ...columns
      .filter((column) => !extras.some(({ aliasName }) => aliasName === column.propertyName))
      .map((column) => ({
        selection: column.query ? `(${column.query(builder.escape(alias))})` : `(${pathOf(column)})`,
        aliasName: column.propertyName,
      })),
    ...extras,
  ];

  const { driver } = builder.dataSource;
  const converted = columns.filter((column) => !needsNoHydration(column));
  // A join that only filters can repeat an entity, which `getMany` would give once.
  const repeats = joined && extras.length === 0;
  const idOf = (row: SqlRow): string =>
    JSON.stringify(metadata.primaryColumns.map(({ propertyName }) => row[propertyName]));
  return (raw) => {
    const rows =
      repeats && metadata.primaryColumns.length > 0 ? [...new Map(raw.map((row) => [idOf(row), row])).values()] : raw;
    for (const column of converted) {
      const name = column.propertyName;
      for (const row of rows) row[name] = driver.prepareHydratedValue(row[name], column);
    }
    return rows;
  };
}
