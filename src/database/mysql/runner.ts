import type { PoolConnection } from "mysql2";
import { QueryFailedError, QueryRunnerAlreadyReleasedError } from "typeorm";
import type { MysqlDriver } from "typeorm/driver/mysql/MysqlDriver.js";
import { MysqlQueryRunner } from "typeorm/driver/mysql/MysqlQueryRunner.js";
import { messageOf } from "../../errors.js";
import type { TimeZone } from "../../time/time-zone.js";
import { ConnectionError, databaseFault } from "../faults.js";
import { storable } from "../storable.js";
import { runStatement } from "./statement.js";

/** Most reads end by themselves in this time, which is cheaper than losing their connection. */
const KILL_DELAY_MS = 100;

export interface RunnerOptions {
  readonly zone: TimeZone;
  kill(connection: PoolConnection): void;
}

export class MysqlRunner extends MysqlQueryRunner {
  /** Ends this runner's reads. */
  signal: AbortSignal | undefined;
  private deadlock: QueryFailedError | undefined;

  constructor(
    driver: MysqlDriver,
    private readonly options: RunnerOptions,
  ) {
    super(driver, "master");
  }

  override async connect(): Promise<PoolConnection> {
    try {
      return await super.connect();
    } catch (error) {
      throw new ConnectionError(messageOf(error), { cause: error });
    }
  }

  override async query(text: string, values?: unknown[], structured?: boolean): ReturnType<MysqlQueryRunner["query"]> {
    if (this.isReleased) throw new QueryRunnerAlreadyReleasedError();
    if (text === "ROLLBACK") this.deadlock = undefined;
    if (this.deadlock) throw this.deadlock;
    const connection = await this.connect();
    const stopWatching = this.signal && !this.isTransactionActive && this.killOnAbort(connection, text, this.signal);
    try {
      const result = await runStatement(connection, {
        sql: text,
        values: values && storable(values, this.options.zone),
      });
      return structured ? result : result.raw;
    } catch (error) {
      // A deadlock rolls the whole transaction back. If a caller swallowed it, what came next would commit on its own.
      if (this.isTransactionActive && error instanceof QueryFailedError && databaseFault(error) === "conflict")
        this.deadlock = error;
      throw error;
    } finally {
      if (stopWatching) stopWatching();
    }
  }

  /** A connection never goes back to the pool inside a transaction, where its next user would inherit it. */
  override release(): Promise<void> {
    if (this.isTransactionActive) this.databaseConnection?.destroy();
    return super.release();
  }

  private killOnAbort(connection: PoolConnection, text: string, signal: AbortSignal): (() => void) | undefined {
    if (!/^[\s(]*(SELECT|WITH|\/\*)/i.test(text)) return undefined;
    signal.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    const onAbort = (): void => {
      timer = setTimeout(() => this.options.kill(connection), KILL_DELAY_MS);
    };
    signal.addEventListener("abort", onAbort);
    return () => {
      signal.removeEventListener("abort", onAbort);
      clearTimeout(timer);
    };
  }
}
