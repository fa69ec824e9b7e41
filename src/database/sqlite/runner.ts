import { TransactionNotStartedError } from "typeorm";
import type { BetterSqlite3Driver } from "typeorm/driver/better-sqlite3/BetterSqlite3Driver.js";
import { BetterSqlite3QueryRunner } from "typeorm/driver/better-sqlite3/BetterSqlite3QueryRunner.js";
import type { SharedConnection, Turn } from "./shared-connection.js";

/** Gives each TypeORM caller a runner of its own, as on MySQL. A transaction begun inside another is a savepoint. */
export class SqliteRunner extends BetterSqlite3QueryRunner {
  turn: Turn | undefined;
  /** For each open level, outermost first: whether it is a savepoint. */
  private readonly levels: boolean[] = [];

  constructor(
    driver: BetterSqlite3Driver,
    private readonly shared: SharedConnection,
  ) {
    super(driver);
  }

  override async query(
    text: string,
    values: unknown[] = [],
    structured = false,
  ): ReturnType<BetterSqlite3QueryRunner["query"]> {
    const result = this.shared.turnOf(this)
      ? this.shared.runInTransaction(text, values)
      : await this.shared.runAlone(text, values);
    return structured ? result : result.raw;
  }

  override async startTransaction(): Promise<void> {
    const joined = this.shared.turnOf(this);
    if (joined) this.shared.runInTransaction("SAVEPOINT nested", []);
    this.turn = joined ?? (await this.shared.begin());
    this.levels.push(joined !== undefined);
    this.isTransactionActive = true;
  }

  override async commitTransaction(): Promise<void> {
    this.shared.runInTransaction(this.inSavepoint() ? "RELEASE nested" : "COMMIT", []);
    this.leave();
  }

  override async rollbackTransaction(): Promise<void> {
    const savepoint = this.inSavepoint();
    try {
      if (savepoint)
        for (const text of ["ROLLBACK TO nested", "RELEASE nested"]) this.shared.runInTransaction(text, []);
    } finally {
      this.leave();
    }
  }

  /** A runner that is dropped with its transaction open must not keep everyone else waiting. */
  override async release(): Promise<void> {
    while (this.isTransactionActive) await this.rollbackTransaction();
  }

  private inSavepoint(): boolean {
    const savepoint = this.levels.at(-1);
    if (savepoint === undefined) throw new TransactionNotStartedError();
    return savepoint;
  }

  private leave(): void {
    if (!this.levels.pop()) this.turn?.end();
    this.isTransactionActive = this.levels.length > 0;
    if (!this.isTransactionActive) this.turn = undefined;
  }
}
