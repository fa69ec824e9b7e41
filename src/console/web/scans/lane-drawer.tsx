import { Alert, App, Button, Drawer } from "antd";
import type { ReactNode } from "react";
import { send } from "../api/client.js";
import { IDLE_MS, useAction, useGet } from "../api/queries.js";
import type { Execution, Lane, Paged, Scan, Task } from "../api/types.js";
import { go } from "../shell/address.js";
import { Loaded } from "../shell/failure.js";
import { minute } from "../text/amounts.js";
import { t } from "../text/language.js";
import { spanOf, WINDOW_NAMES } from "./lanes.js";

export function LaneDrawer({ scan, lane, onClose }: { scan: Scan; lane?: Lane; onClose(): void }): ReactNode {
  return (
    <Drawer
      open={lane !== undefined}
      size="min(560px, 100vw)"
      title={lane && `${lane.merchantId} ${lane.type}`}
      onClose={onClose}
    >
      {lane && <LaneHistory scan={scan} lane={lane} />}
    </Drawer>
  );
}

function LaneHistory({ scan, lane }: { scan: Scan; lane: Lane }): ReactNode {
  const { modal } = App.useApp();
  const path = `scans/${scan.biz}/partitions/${lane.id}`;
  const query = useGet<Paged<Execution>>(`${path}/executions`, { limit: "100" }, { every: () => IDLE_MS });
  const skip = useAction(() => send("POST", `${path}/skip`, { windowStart: lane.position }));
  const replay = useAction(async ({ start, end }: Execution) => {
    const range = { from: start, to: end, merchantId: lane.merchantId, type: lane.type };
    go(`/tasks/${(await send<Task>("POST", `scans/${scan.biz}/replay`, range)).taskNo}`);
  });
  const askToSkip = (): unknown =>
    modal.confirm({
      title: t("Skip the failing window?", "要跳过失败的窗口吗？"),
      content: t(
        "Its rows stay unscanned until you scan it again, and later windows go on.",
        "该窗口的数据将不被处理（之后可以重新扫描），后续窗口会继续。",
      ),
      okText: t("Skip it", "跳过"),
      okButtonProps: { danger: true },
      onOk: () => skip.mutate(),
    });
  return (
    <div className="stack">
      <p>{t(`Scanned up to ${minute(lane.position)}.`, `已扫描至 ${minute(lane.position)}。`)}</p>
      {lane.failures > 0 && (
        <Alert
          type="error"
          title={lane.error}
          description={<Button onClick={askToSkip}>{t("Skip this window", "跳过此窗口")}</Button>}
        />
      )}
      <Loaded query={query}>
        {({ items }) => (
          <ul className="list executions">
            {items.map((execution) => (
              <li key={`${execution.start} ${execution.createTime} ${execution.status}`}>
                <div>
                  {execution.taskNo ? (
                    <a href={`#/tasks/${execution.taskNo}`}>{spanOf(execution)}</a>
                  ) : (
                    spanOf(execution)
                  )}{" "}
                  <span className={execution.status === "failed" ? "bad" : "quiet"}>
                    {WINDOW_NAMES[execution.status]}
                  </span>
                  <p className="quiet small">{execution.message}</p>
                </div>
                {execution.end <= lane.position && (
                  <Button size="small" disabled={replay.isPending} onClick={() => replay.mutate(execution)}>
                    {t("Scan again", "重新扫描")}
                  </Button>
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </div>
  );
}
