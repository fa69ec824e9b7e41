import { join } from "node:path";
import type { Database, Statement } from "better-sqlite3";

const CACHE_KIB = 48 * 1024;

export interface Place {
  readonly sheetIndex: number;
  readonly number: number;
}

/**
 * The keys that a file has had so far, whole, so that no two are ever mistaken for one. They are in a SQLite
 * transaction that never commits: its pages stay in memory up to the cache's size, and the rest go to the file.
 */
export class SeenKeys {
  private readonly insert: Statement;
  private readonly select: Statement;

  static async open(folder: string): Promise<SeenKeys> {
    const { default: Sqlite } = await import("better-sqlite3");
    return new SeenKeys(new Sqlite(join(folder, "keys")));
  }

  private constructor(private readonly file: Database) {
    // SQLite's defensive mode doesn't let the journal be turned off.
    file.unsafeMode().exec(`
      PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -${CACHE_KIB};
      BEGIN; CREATE TABLE seen (key TEXT PRIMARY KEY, sheetIndex INTEGER, number INTEGER) WITHOUT ROWID`);
    this.insert = file.prepare("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)");
    this.select = file.prepare("SELECT sheetIndex, number FROM seen WHERE key = ?");
  }

  /** Notes where a key is. If it was seen before, gives where that was. */
  add(key: string, { sheetIndex, number }: Place): Place | undefined {
    return this.insert.run(key, sheetIndex, number).changes === 0 ? (this.select.get(key) as Place) : undefined;
  }

  close(): void {
    this.file.close();
  }
}
