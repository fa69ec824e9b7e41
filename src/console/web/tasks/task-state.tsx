import { Card } from "antd";
import type { ReactNode } from "react";
import { useHandler } from "../api/queries.js";
import type { Task } from "../api/types.js";
import { between } from "../text/amounts.js";
import { t } from "../text/language.js";
import { TaskActions } from "./task-actions.js";
import { StatusTag, summaryOf, TaskProgress } from "./task-status.js";
import "./tasks.css";

/** Where a task stands, and what can be done about it. */
export function TaskState({ task }: { task: Task }): ReactNode {
  const { status, startTime, finishTime, file } = task;
  const summary = summaryOf(task, useHandler(task.biz));
  const took = startTime && finishTime && between(startTime, finishTime);
  return (
    <Card>
      <div className="state">
        <div>
          <div className="row" role="status">
            <StatusTag task={task} />
            {status !== "running" && <strong className={status === "failed" ? "bad" : ""}>{summary}</strong>}
            {took && <span className="quiet">{t(`took ${took}`, `用时 ${took}`)}</span>}
          </div>
          {status === "running" && <TaskProgress task={task} />}
          {file && <p className="quiet">{file.name}</p>}
          {!finishTime && (
            <p className="quiet">
              {t("You may leave this page: the task goes on.", "您可以离开此页面，任务会继续执行。")}
            </p>
          )}
        </div>
        <div className="row">
          <TaskActions task={task} type={task.kind === "import" ? "default" : "primary"} />
        </div>
      </div>
    </Card>
  );
}
