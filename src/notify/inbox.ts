import type { Principal } from "../auth/principal.js";
import { allOf, type Fragment, fragment, joinSql } from "../database/fragment.js";
import type { Sql } from "../database/sql.js";
import { Refusal } from "../errors.js";
import { type Notification, OPERATORS, selectNotifications } from "./notification-table.js";

export interface InboxPage {
  readonly unread?: boolean;
  readonly limit: number;
  /** The id of the last message on the page before. */
  readonly before?: number;
}

/** One person's messages. An admin's also has the operators' alerts, and no other person's messages. */
export class Inbox {
  private readonly boxes: Fragment[];
  private readonly mine: Fragment;

  constructor(
    private readonly sql: Sql,
    reader: Principal,
  ) {
    this.boxes = (reader.role === "admin" ? [reader, OPERATORS] : [reader]).map(
      ({ merchantId, userId }) =>
        fragment`merchant_id = ${merchantId} AND create_user = ${userId} AND channel = 'inbox'`,
    );
    this.mine = fragment`((${joinSql(this.boxes, ") OR (")}))`;
  }

  /** Newest first. Each box is read by itself, since an OR would sort all that both have. */
  async list({ unread, limit, before }: InboxPage): Promise<Notification[]> {
    const index = this.sql.dialect.forceIndex(unread ? "dms_notification_unread" : "dms_notification_inbox");
    const pages = this.boxes.map((box) => {
      const where = allOf(box, unread && fragment`read_flag = 0`, before !== undefined && fragment`id < ${before}`);
      return selectNotifications(this.sql, fragment`${index} WHERE ${where} ORDER BY id DESC LIMIT ${limit}`);
    });
    return (await Promise.all(pages))
      .flat()
      .sort((one, other) => other.id - one.id)
      .slice(0, limit);
  }

  async countUnread(): Promise<number> {
    const counts = this.boxes.map((box) =>
      this.sql`SELECT id FROM dms_notification WHERE ${box} AND read_flag = 0`.count(),
    );
    return (await Promise.all(counts)).reduce((sum, count) => sum + count);
  }

  async markRead(id: number): Promise<void> {
    const matched = await this.sql`UPDATE dms_notification SET read_flag = 1 WHERE id = ${id} AND ${this.mine}`.run();
    if (matched === 0) throw new Refusal(404, "There is no such message");
  }

  async markAllRead(): Promise<void> {
    for (const box of this.boxes)
      await this.sql`UPDATE dms_notification SET read_flag = 1 WHERE ${box} AND read_flag = 0`.run();
  }
}
