import { createHmac, hkdfSync, timingSafeEqual } from "node:crypto";
import type { Clock } from "../time/clock.js";

export interface LinkProof {
  /** Seconds since 1970. */
  readonly expires: number;
  readonly signature: string;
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
  pathFor(taskNo: string, fileKey: string, seconds: number): string {
    const expires = Math.ceil(this.clock.now().getTime() / 1000) + seconds;
    return `/api/tasks/${taskNo}/file?expires=${expires}&signature=${this.sign(fileKey, expires)}`;
  }

  opens(fileKey: string, { expires, signature }: LinkProof): boolean {
    const given = Buffer.from(signature);
    const expected = Buffer.from(this.sign(fileKey, expires));
    return (
      given.length === expected.length &&
      timingSafeEqual(given, expected) &&
      this.clock.now().getTime() < expires * 1000
    );
  }

  private sign(fileKey: string, expires: number): string {
    return createHmac("sha256", this.key).update(`${expires}\n${fileKey}`).digest("hex");
  }
}
