import { injectable, insertRows, ScanHandler, type ScanWindow, sqlOn, type TaskContext } from "taskport";
import type { EntityManager } from "typeorm";

@injectable()
export class MyScan extends ScanHandler {
  readonly biz = { type: 1001, name: "my-scan", title: "My scan" };
  // readonly source = "shop"; // reads TASKPORT_SOURCE_SHOP_URL, with TASKPORT_SOURCE_SHOP_TIMEZONE
  readonly schedules = [{ cron: "0 * * * *" }];
  readonly windowMinutes = 60;

  /** Called once for each window. What it writes through `tx` commits with the window, or not at all. */
  async scan({ start, end }: ScanWindow, tx: EntityManager, ctx: TaskContext): Promise<void> {
    const events = await ctx.sql`
      SELECT id FROM sample_my_scan WHERE created_at >= ${start} AND created_at < ${end}`.count();
    // An upsert, since an admin may ask for a window again.
    await insertRows(sqlOn(tx), "sample_my_scan_totals", [{ start_time: start, events }], { key: ["start_time"] });
  }
}
