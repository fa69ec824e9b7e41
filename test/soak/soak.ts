import { deepStrictEqual } from "node:assert";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type App, createApp, fragment, SampleRandom, type Task } from "../../src/index.js";
import { RUNNING } from "../../src/tasks/states.js";
import { selectTasks } from "../../src/tasks/task-table.js";
import { createBucket } from "../support/buckets.js";
import { createDatabase } from "../support/new-database.js";
import type { Environment, NodeProcess } from "../support/processes.js";
import { type ServerProcess, startMinio, startMysql } from "../support/servers.js";
import { Fleet } from "./fleet.js";
import { Workload } from "./workload.js";

const WORKERS = 3;
const CONCURRENCY = 2;
const LONGEST_WAIT_BEFORE_KILL_MS = 700;
const HANDLERS = ["../../handlers/orders", "handlers"].map((path) => fileURLToPath(new URL(path, import.meta.url)));

export interface SoakOptions {
  /** `mysql` starts its own MySQL and MinIO. `sqlite` uses a local folder, and only kills. */
  readonly database: "mysql" | "sqlite";
  readonly kills: number;
  /** Chooses the tasks, the victims and the moments. */
  readonly seed: number;
  report?(line: string): void;
}

/** Throws unless every task succeeds, with exactly the rows of an undisturbed run. */
export async function soak(options: SoakOptions) {
  const cleanups: (() => Promise<unknown>)[] = [];
  try {
    const dataDir = await mkdtemp(join(tmpdir(), "taskport-soak-"));
    cleanups.push(() => rm(dataDir, { recursive: true, force: true }));
    const servers = options.database === "mysql" ? await startServers(cleanups) : undefined;
    const env = {
      ...servers?.env,
      TASKPORT_DATA_DIR: dataDir,
      TASKPORT_HANDLERS: HANDLERS.join(delimiter),
      TASKPORT_LOG_LEVEL: "warn",
      TASKPORT_CONCURRENCY: String(CONCURRENCY),
      TASKPORT_LEASE_SECONDS: "2",
      TASKPORT_RETRY_SECONDS: "0.2",
    };
    const app = await createApp({ env });
    cleanups.push(() => app.close());
    const workload = new Workload(app, new SampleRandom(options.seed));
    await workload.prepare();
    // The limit makes an export last some seconds.
    const fleet = new Fleet({ ...env, TASKPORT_DATABASE_ROWS_PER_SECOND: "8000" }, WORKERS);
    cleanups.push(() => fleet.end("kill"));

    const troubles = await new Troubles(app, fleet, workload, options).cause(servers?.mysql);
    await fleet.until("every task to end", async () => (await workload.unfinished()) === 0);
    await Promise.all(fleet.workers.map(({ listening }) => listening));
    deepStrictEqual(await fleet.end("stop"), Array(WORKERS).fill(0));
    const outcomes = await app.database
      .sql`SELECT outcome, COUNT(*) AS n FROM dms_task_attempt GROUP BY outcome`.rows();
    return { ...troubles, ...(await workload.verify()), attempts: Object.fromEntries(outcomes.map(Object.values)) };
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

async function startServers(cleanups: (() => Promise<unknown>)[]): Promise<{ mysql: ServerProcess; env: Environment }> {
  const mysql = await startMysql();
  cleanups.push(() => mysql.remove());
  const minio = await startMinio();
  cleanups.push(() => minio.remove());
  const bucket = await createBucket(minio.url);
  return { mysql, env: { ...bucket.env, TASKPORT_DATABASE_URL: (await createDatabase(mysql.url)).url } };
}

class Troubles {
  private readonly random: SampleRandom;
  private readonly caused = { kills: 0, missedKills: 0, freezes: 0, restarts: 0 };

  constructor(
    private readonly app: App,
    private readonly fleet: Fleet,
    private readonly workload: Workload,
    private readonly options: SoakOptions,
  ) {
    this.random = new SampleRandom(options.seed + 1);
  }

  async cause(mysql: ServerProcess | undefined) {
    const { caused, options } = this;
    while (caused.kills < options.kills) {
      const victim = this.random.pick(this.fleet.workers);
      // On SQLite a frozen writer holds the whole file.
      if (mysql && caused.freezes === 0 && caused.kills >= options.kills / 3) await this.freeze(victim);
      else if (mysql && caused.restarts === 0 && caused.kills >= (options.kills * 2) / 3) await this.restart(mysql);
      // After either, this waits for a worker that went through it to take new work.
      await this.kill(victim);
    }
    return caused;
  }

  private tasksOf({ name }: NodeProcess): Promise<Task[]> {
    return selectTasks(this.app.database.sql, fragment`WHERE task_status = ${RUNNING} AND worker = ${name}`);
  }

  /** A task that loses its worker at every one of its attempts is meant to fail, so none is driven that far. */
  private busy(worker: NodeProcess): Promise<boolean> {
    return this.fleet.until("a worker to take tasks", async () => {
      await this.workload.topUp(WORKERS * CONCURRENCY + 2);
      const tasks = await this.tasksOf(worker);
      return tasks.length > 0 && tasks.every(({ failures, maxAttempts }) => failures < maxAttempts - 2);
    });
  }

  /** Counts only if the worker was in the middle of a task. */
  private async kill(victim: NodeProcess): Promise<void> {
    await this.busy(victim);
    await sleep(this.random.between(0, LONGEST_WAIT_BEFORE_KILL_MS));
    await this.busy(victim);
    await this.fleet.kill(victim);
    const orphans = await this.tasksOf(victim);
    this.caused[orphans.length > 0 ? "kills" : "missedKills"]++;
    this.options.report?.(`Kill ${this.caused.kills}: ${orphans.map(describe).join(", ") || "missed"}`);
  }

  private async freeze(victim: NodeProcess): Promise<void> {
    await this.busy(victim);
    victim.freeze();
    const held = await this.tasksOf(victim);
    const ids = held.map(({ id }) => id);
    await this.fleet.until("other workers to take a frozen one's tasks", async () => {
      const tasks = await selectTasks(this.app.database.sql, fragment`WHERE dms_import_export_task_id IN (${ids})`);
      return tasks.every(({ worker, finishTime }) => worker !== victim.name || finishTime);
    });
    victim.thaw();
    if (held.length > 0) this.caused.freezes++;
    this.options.report?.(`Froze a worker until others had its tasks: ${held.map(describe).join(", ")}`);
  }

  private async restart(mysql: ServerProcess): Promise<void> {
    // A process that starts while its database is away exits, for its supervisor to start it again.
    await Promise.all(this.fleet.workers.map(({ listening }) => listening));
    await this.busy(this.fleet.workers[0]);
    await mysql.restart("SIGKILL");
    this.caused.restarts++;
    this.options.report?.("Killed MySQL, and started it again");
  }
}

const describe = ({ bizName, progress }: Task): string => `${bizName} at row ${progress.done}`;
