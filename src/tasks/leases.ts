import { fragment } from "../database/fragment.js";
import type { Sql } from "../database/sql.js";
import { RUNNING } from "./states.js";
import type { Claim, Task } from "./task.js";
import { columnsOf, ID, updateTasks } from "./task-table.js";

/** The task was cancelled, or another worker has it now. */
export class LeaseLostError extends Error {
  override readonly name = "LeaseLostError";
}

/** What a running task may write about itself. */
export type RunState = Partial<Pick<Task, "progress" | "counters" | "checkpoint" | "result" | "failures" | "outages">>;

/**
 * The one write of a running task: it stores `state` and extends the lease, if the claim still holds. Inside a
 * transaction, call it last: a worker that freezes keeps its locks, and this one would keep the task from moving on.
 */
export async function renewLease(sql: Sql, claim: Claim, leaseSeconds: number, state: RunState = {}): Promise<void> {
  const columns = { ...columnsOf(state), lease_until: sql.dialect.now(leaseSeconds) };
  const held = fragment`${ID} = ${claim.id} AND claim_no = ${claim.claimNo} AND task_status = ${RUNNING}`;
  if ((await updateTasks(sql, columns, held)) === 0) throw new LeaseLostError("The task's lease was lost");
}

/** A checkpoint that moved shows that the task gets somewhere, so its earlier failures no longer count against it. */
export function withForgiveness(state: RunState, previousCheckpoint: unknown): RunState {
  const moved =
    state.checkpoint !== undefined && JSON.stringify(state.checkpoint) !== JSON.stringify(previousCheckpoint);
  return moved ? { ...state, failures: 0, outages: 0 } : state;
}
