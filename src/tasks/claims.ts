import { Mutex } from "async-mutex";
import type { Database } from "../database/database.js";
import { type Fragment, fragment, joinSql, sqlName } from "../database/fragment.js";
import type { Sql } from "../database/sql.js";
import type { Clock } from "../time/clock.js";
import { type Caps, Headroom } from "./caps.js";
import { admitDueTasks, type Lane, laneKey, nextLanes, passTurn, readyIn } from "./lanes.js";
import { PENDING } from "./states.js";
import type { Task } from "./task.js";
import type { TaskEvents } from "./task-events.js";
import { columnsOf, ID, selectTasks, TASKS, type TaskRow, taskOf, updateTasks } from "./task-table.js";

/** Bounds the size of one claim's statements. */
const MAX_MERCHANTS = 32;
const MAX_LANES = 200;

export interface ClaimRequest {
  readonly worker: string;
  readonly bizTypes: readonly number[];
  readonly limit: number;
  readonly caps: Caps;
  readonly leaseSeconds: number;
}

export interface Claimed {
  readonly tasks: readonly Task[];
  /** Whether asking again soon may give more: some lane was not seen to be empty or full. */
  readonly more: boolean;
}

/** Hands pending tasks to workers: merchants in turn, each merchant's tasks by priority, and all within the caps. */
export class Claims {
  /** Claims from one process would only skip each other's locks. */
  private readonly oneAtATime = new Mutex();

  constructor(
    private readonly database: Database,
    private readonly events: TaskEvents,
    private readonly clock: Clock,
  ) {}

  async claim(request: ClaimRequest): Promise<Claimed> {
    const claimed = await this.oneAtATime.runExclusive(async (): Promise<Claimed> => {
      const { sql } = this.database;
      await admitDueTasks(this.database, this.clock.now());
      const headroom = await Headroom.look(sql, request.caps);
      const bizTypes = request.bizTypes.filter((bizType) => !headroom.isBizTypeFull(bizType));
      if (bizTypes.length === 0) return { tasks: [], more: false };
      const lanes = (
        await nextLanes(sql, bizTypes, headroom.fullMerchants(), Math.min(request.limit, MAX_MERCHANTS))
      ).slice(0, MAX_LANES);
      if (lanes.length === 0) return { tasks: [], more: false };
      await headroom.createGates(sql, lanes);
      const tasks = await this.database.transaction(async (tx) =>
        this.claimFrom(tx, lanes, await headroom.hold(tx, lanes), request),
      );
      return { tasks, more: true };
    });
    for (const task of claimed.tasks) this.events.emit("claimed", task);
    return claimed;
  }

  /** Claims one task out of turn, if it is pending, for a caller that waits for it: the command line, or a test. */
  async claimById(
    sql: Sql,
    id: number,
    request: Pick<ClaimRequest, "worker" | "leaseSeconds">,
  ): Promise<Task | undefined> {
    const tasks = await selectTasks(
      sql,
      fragment`WHERE ${ID} = ${id} AND task_status = ${PENDING} ${sql.dialect.forUpdate}`,
    );
    return (await this.start(sql, tasks, request))[0];
  }

  private async claimFrom(
    sql: Sql,
    lanes: readonly Lane[],
    headroom: Headroom,
    request: ClaimRequest,
  ): Promise<Task[]> {
    const merchants = [...new Set(lanes.map((lane) => lane.merchant_id))];
    const share = Math.ceil(request.limit / merchants.length);
    const wanted = new Map(
      lanes.map((lane) => [lane, Math.min(share, headroom.placesIn(lane))] as const).filter(([, count]) => count > 0),
    );
    const rows = await lockFirstTasks(sql, wanted);
    rows.sort((a, b) => a.priority - b.priority || a.dms_import_export_task_id - b.dms_import_export_task_id);

    const chosen = dealInTurns(
      merchants.map((id) => rows.filter((row) => row.merchant_id === id)),
      request.limit,
      headroom,
    );
    const tasks = await this.start(sql, chosen.map(taskOf), request);

    const cameShort = ([lane, count]: [Lane, number]): boolean =>
      rows.filter((row) => laneKey(row) === laneKey(lane)).length < count;
    const maybeEmpty = new Set([...wanted].filter(cameShort).map(([lane]) => lane));
    const served = new Set(chosen.map((row) => row.merchant_id));
    const passed = (lane: Lane): boolean =>
      served.has(lane.merchant_id) || (maybeEmpty.has(lane) && !rows.some((row) => laneKey(row) === laneKey(lane)));
    await passTurn(sql, lanes.filter(passed), maybeEmpty);
    return tasks;
  }

  private async start(
    sql: Sql,
    tasks: readonly Task[],
    { worker, leaseSeconds }: Pick<ClaimRequest, "worker" | "leaseSeconds">,
  ): Promise<Task[]> {
    if (tasks.length === 0) return [];
    const now = this.clock.now();
    const columns = {
      ...columnsOf({ status: "running" }),
      claim_no: fragment`claim_no + 1`,
      claim_time: now,
      start_time: fragment`COALESCE(start_time, ${now})`,
      worker,
      lease_until: sql.dialect.now(leaseSeconds),
    };
    await updateTasks(sql, columns, fragment`${ID} IN (${tasks.map(({ id }) => id)})`);
    return tasks.map((task) => ({
      ...task,
      status: "running",
      claimNo: task.claimNo + 1,
      claimTime: now,
      startTime: task.startTime ?? now,
      worker,
    }));
  }
}

/** The index gives each lane's order, so only the rows that come back are locked. */
async function lockFirstTasks(sql: Sql, wanted: ReadonlyMap<Lane, number>): Promise<TaskRow[]> {
  if (wanted.size === 0) return [];
  const { dialect } = sql;
  const firstOf = ([lane, count]: [Lane, number], at: number): Fragment => fragment`
    SELECT * FROM (
      SELECT * FROM ${TASKS} ${dialect.forceIndex("dms_task_queue")} WHERE ${readyIn(lane)}
      ORDER BY priority, ${ID} LIMIT ${count} ${dialect.skipLocked}
    ) AS ${sqlName(`lane${at}`)}`;
  return sql<TaskRow>`${joinSql([...wanted].map(firstOf), " UNION ALL ")}`.rows();
}

/** One task from each merchant, round after round. */
function dealInTurns(queues: TaskRow[][], limit: number, headroom: Headroom): TaskRow[] {
  const chosen: TaskRow[] = [];
  while (chosen.length < limit && queues.some((queue) => queue.length > 0)) {
    for (const queue of queues) {
      let row = queue.shift();
      while (row && headroom.placesIn(row) <= 0) row = queue.shift();
      if (!row || chosen.length === limit) continue;
      headroom.use(row);
      chosen.push(row);
    }
  }
  return chosen;
}
