import { insertRows, type Sql, type Task } from "taskport";
import { shopParams } from "./collected-shop.js";

const BIZ_NAMES = ["shop-category-check", "shop-score"];

/**
 * Runs in the transaction that ends the tasks. So each end leaves one record, also one that the job never saw,
 * such as a time limit or a worker that was killed.
 */
export async function recordEnds(tasks: readonly Task[], sql: Sql): Promise<void> {
  const own = tasks.filter(({ bizName }) => BIZ_NAMES.includes(bizName));
  const results = own
    .filter(({ status }) => status === "succeeded")
    .map((task) => ({ ...recordOf(task), output: JSON.stringify(task.result) }));
  const failures = own
    .filter(({ status }) => status === "failed")
    .map((task) => ({ ...recordOf(task), message: task.error?.message ?? "" }));
  await insertRows(sql, "shop_results", results);
  await insertRows(sql, "shop_failures", failures);
}

function recordOf({ taskNo, bizName, owner, params, finishTime }: Task): object {
  return {
    task_no: taskNo,
    biz: bizName,
    merchant_id: owner.merchantId,
    // Parameters that no longer parse are one way to fail.
    shop_id: shopParams.safeParse(params).data?.shopId ?? null,
    finish_time: finishTime,
  };
}
