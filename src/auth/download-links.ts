import { createHmac, hkdfSync, timingSafeEqual } from "node:crypto";
import type { Clock } from "../time/clock.js";
import type { Principal } from "./principal.js";

export type LinkHolder = Pick<Principal, "userId" | "merchantId">;

/** A link's query string. */
export interface LinkProof {
  /** Seconds since 1970. */
  readonly expires?: string;
  /** Whom the link was given to, if not the task's owner. */
  readonly for?: string;
  readonly signature?: string;
}

/** Links that open one file for a while, with no token. Their key signs nothing else. */
export class DownloadLinks {
  private readonly key: Buffer;

  constructor(
    secret: string,
    private readonly clock: Clock,
  ) {
    this.key = Buffer.from(hkdfSync("sha256", secret, "", "taskport download link", 32));
  }

  /** A path from the service's root. It names the file's key, so a file that a retry replaces ends its links. */
  pathFor(taskNo: string, fileKey: string, seconds: number, holder?: LinkHolder): string {
    const query = new URLSearchParams({ expires: String(Math.ceil(this.clock.now().getTime() / 1000) + seconds) });
    if (holder) query.set("for", Buffer.from(JSON.stringify([holder.merchantId, holder.userId])).toString("base64url"));
    query.set("signature", this.sign(fileKey, Object.fromEntries(query)));
    return `/api/tasks/${taskNo}/file?${query}`;
  }

  /** Whom a link was given to, or undefined if it doesn't open this file now. */
  holderOf(fileKey: string, proof: LinkProof, owner: LinkHolder): LinkHolder | undefined {
    const given = Buffer.from(proof.signature ?? "");
    const expected = Buffer.from(this.sign(fileKey, proof));
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
    if (this.clock.now().getTime() >= Number(proof.expires) * 1000) return undefined;
    if (!proof.for) return owner;
    const [merchantId, userId] = JSON.parse(Buffer.from(proof.for, "base64url").toString());
    return { merchantId, userId };
  }

  private sign(fileKey: string, proof: LinkProof): string {
    return createHmac("sha256", this.key)
      .update(JSON.stringify([fileKey, proof.expires, proof.for]))
      .digest("hex");
  }
}
