import { allOf, type Fragment, fragment, joinSql, sqlName } from "../database/fragment.js";
import type { Sql } from "../database/sql.js";
import { TASK_STATUSES } from "./states.js";
import type { Task } from "./task.js";
import { ID, selectTasks, TASKS } from "./task-table.js";

/** Counting this many entries of an index takes a few milliseconds. */
const PROBED_ENTRIES = 5000;

type Column = "business_date" | "category" | "merchant_id" | "create_user";

/** In the table's own codes. */
export interface Conditions {
  readonly equal: Readonly<Partial<Record<Column, string>>>;
  readonly statuses?: readonly number[];
  readonly bizType?: number;
  readonly taskType?: number;
  readonly before?: number;
}

interface Index {
  readonly name: string;
  readonly columns: readonly Column[];
  /** It goes on with the biz type and the status. Those have few values, so each pair of them is read by itself. */
  readonly split?: true;
}

const BY_BIZ: Index = { name: "dms_list_biz", columns: [], split: true };

/** Where two serve equally well, the earlier is taken. */
const INDEXES: readonly Index[] = [
  { name: "dms_list_user", columns: ["create_user"], split: true },
  { name: "dms_list_merchant", columns: ["merchant_id"], split: true },
  { name: "dms_list_category", columns: ["category"], split: true },
  { name: "dms_list_date", columns: ["business_date"], split: true },
  { name: "dms_list_category_user", columns: ["category", "create_user"] },
  { name: "dms_list_date_user", columns: ["business_date", "create_user"] },
  { name: "dms_list_category_merchant", columns: ["category", "merchant_id"] },
  { name: "dms_list_date_merchant", columns: ["business_date", "merchant_id"] },
  { name: "dms_list_date_category", columns: ["business_date", "category"] },
  { name: "dms_task_owner", columns: ["merchant_id", "create_user"] },
];

/**
 * The newest tasks that meet the conditions. Left to itself, a database walks one filter's rows and tests the other on
 * each, which reads half the table when two common values seldom meet. Every pair of filters has an index here.
 */
export async function newestTasks(sql: Sql, conditions: Conditions, limit: number): Promise<Task[]> {
  const { equal, statuses, bizType, taskType, before } = conditions;
  const older = before !== undefined && fragment`${ID} < ${before}`;
  const narrowed = statuses !== undefined || bizType !== undefined || taskType !== undefined;
  const usable = INDEXES.filter(({ columns }) => columns.every((column) => equal[column] !== undefined))
    // A user's tasks are nearly always some of one merchant's.
    .filter(({ columns }) => !equal.create_user || columns.includes("create_user") || !columns.includes("merchant_id"));
  if (usable.length === 0 && !narrowed)
    return selectTasks(sql, fragment`WHERE ${allOf(older)} ORDER BY ${ID} DESC LIMIT ${limit}`);

  const pairs = usable.filter(({ split }) => !split);
  const candidates = !narrowed && pairs.length > 0 ? pairs : usable;
  const needsBizTypes = narrowed || pairs.length === 0;
  const bizTypes = needsBizTypes ? await bizTypesOf(sql, conditions) : undefined;
  if (bizTypes?.length === 0) return [];
  const wanted = [...new Set(statuses ?? TASK_STATUSES.keys())];
  const ofKinds = bizTypes && fragment`biz_type IN (${bizTypes}) AND task_status IN (${wanted})`;
  const equalOn = (columns: readonly Column[]): Fragment[] =>
    columns.flatMap((name) => (equal[name] === undefined ? [] : [fragment`${sqlName(name)} = ${equal[name]}`]));
  const within = ({ name }: Index, where: Fragment): Fragment =>
    fragment`SELECT ${ID} AS id FROM ${TASKS} ${sql.dialect.forceIndex(name)} WHERE ${where}`;

  const idsIn = (index: Index, columns: readonly Column[], count: number): Fragment => {
    const newestIn = (range: Fragment | undefined): Fragment =>
      newest(within(index, allOf(...equalOn(columns), range, older)), count);
    if (!index.split || !bizTypes) return newestIn(columns === index.columns ? undefined : ofKinds);
    const ofBizType = (biz: number): Fragment[] =>
      wanted.map((status) => newestIn(fragment`biz_type = ${biz} AND task_status = ${status}`));
    return merged(
      bizTypes.map((biz) => merged(ofBizType(biz), count)),
      count,
    );
  };

  const index = await bestOf(sql, candidates, {
    entries: (one) => within(one, allOf(...equalOn(one.columns), one.split && ofKinds)),
    newestEntry: (one) => idsIn(one, one.columns, 1),
  });
  const ids = idsIn(index, Object.keys(equal) as Column[], limit);
  return selectTasks(sql, fragment`JOIN (${ids}) AS page ON page.id = ${ID} ORDER BY page.id DESC`);
}

function newest(ids: Fragment, limit: number): Fragment {
  return fragment`${ids} ORDER BY id DESC LIMIT ${limit}`;
}

function merged(parts: readonly Fragment[], limit: number): Fragment {
  const selects = parts.map((part, at) => fragment`SELECT id FROM (${part}) AS ${sqlName(`part${at}`)}`);
  return newest(joinSql(selects, " UNION ALL "), limit);
}

/** From the table, which may hold biz types whose handlers are gone. It hops from each one to the next. */
async function bizTypesOf(sql: Sql, { bizType, taskType }: Conditions): Promise<number[]> {
  const found: number[] = [];
  for (let from = bizType ?? 0; ; ) {
    const next = await sql<{ biz_type: number; task_type: number }>`
      SELECT biz_type, task_type FROM ${TASKS} ${sql.dialect.forceIndex(BY_BIZ.name)}
      WHERE biz_type >= ${from} ORDER BY biz_type LIMIT 1`.first();
    if (!next || next.biz_type !== (bizType ?? next.biz_type)) return found;
    if (next.task_type === (taskType ?? next.task_type)) found.push(next.biz_type);
    from = next.biz_type + 1;
  }
}

/**
 * With three conditions or more, some are tested row by row. The best index is one with few entries, or failing that
 * the one whose entries end earliest, since the others would walk all that lie between.
 */
async function bestOf(
  sql: Sql,
  indexes: readonly Index[],
  probe: Record<"entries" | "newestEntry", (index: Index) => Fragment>,
): Promise<Index> {
  let best = indexes[0] ?? BY_BIZ;
  if (indexes.length <= 1) return best;
  let fewest = PROBED_ENTRIES;
  for (const index of indexes) {
    const entries = await sql`${probe.entries(index)} LIMIT ${fewest}`.count();
    if (entries < fewest) [best, fewest] = [index, entries];
  }
  let earliest = Number.POSITIVE_INFINITY;
  for (const index of fewest < PROBED_ENTRIES ? [] : indexes) {
    const id = (await sql<{ id: number }>`${probe.newestEntry(index)}`.first())?.id ?? 0;
    if (id < earliest) [best, earliest] = [index, id];
  }
  return best;
}
