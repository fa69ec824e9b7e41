import { Badge } from "antd";
import type { ReactNode } from "react";
import { IDLE_MS, UNREAD, useGet } from "../api/queries.js";
import { t } from "../text/language.js";

export function UnreadBadge(): ReactNode {
  const unread = useGet<{ unread: number }>(UNREAD, {}, { every: () => IDLE_MS }).data?.unread ?? 0;
  return unread > 0 && <Badge size="small" count={unread} title={t(`${unread} unread`, `${unread} 条未读`)} />;
}
