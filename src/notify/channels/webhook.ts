import type { Clock } from "../../time/clock.js";
import type { Channel } from "../channel.js";
import type { Message } from "../message.js";
import { eventOf } from "../notice.js";
import { linesOf, subjectOf } from "../wording.js";
import { postJson } from "./post-json.js";

/** Signs as the Standard Webhooks spec says, once with each secret, so that one can be replaced with no gap. */
export function webhookChannel(url: string, secrets: readonly string[], clock: Clock): Channel {
  return {
    transport: {
      batchSize: 16,
      async send([message], signal) {
        const { Webhook } = await import("standardwebhooks");
        const body = JSON.stringify(payloadOf(message));
        const now = clock.now();
        const headers = {
          "webhook-id": message.id,
          "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
          "webhook-signature": secrets.map((secret) => new Webhook(secret).sign(message.id, now, body)).join(" "),
        };
        await (await postJson({ peer: "The webhook", url, body, headers, signal })).body?.cancel();
      },
    },
  };
}

function payloadOf({ time, notice, consoleUrl, download }: Message): object {
  const { biz, merchantId, task } = notice;
  const { key: _key, ...file } = task?.file ?? {};
  const particulars = task
    ? { ...task, file: task.file && { ...file, url: download?.url ?? null } }
    : { lagSeconds: notice.lagSeconds };
  return {
    type: eventOf(notice),
    timestamp: time.toISOString(),
    data: {
      biz,
      merchantId: merchantId || null,
      ...particulars,
      subject: subjectOf(notice),
      lines: linesOf(notice),
      consoleUrl,
    },
  };
}
