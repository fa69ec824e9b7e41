import { Readable } from "node:stream";

/**
 * A download that picks up where its connection broke. An import or a paused browser reads so slowly that either end
 * may time the connection out, which is no fault of the store.
 */
export class ResumingStream extends Readable {
  private chunks: AsyncIterator<Buffer>;
  private delivered = 0;
  private resumedAt: number | undefined;

  /** `reopen` gives the rest after `skip` bytes. `explain` throws for a connection that broke twice at one place. */
  constructor(
    private body: Readable,
    private readonly reopen: (skip: number) => Promise<Readable>,
    private readonly explain: (error: unknown) => never,
  ) {
    super();
    this.chunks = body[Symbol.asyncIterator]();
  }

  override _read(): void {
    this.nextChunk().then(
      (chunk) => this.push(chunk),
      (error) => this.destroy(error),
    );
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.body.destroy();
    done(error);
  }

  private async nextChunk(): Promise<Buffer | null> {
    while (!this.destroyed) {
      try {
        const { done, value } = await this.chunks.next();
        if (done) return null;
        this.delivered += value.length;
        return value;
      } catch (error) {
        if (this.destroyed || this.resumedAt === this.delivered) this.explain(error);
      }
      this.resumedAt = this.delivered;
      this.body = await this.reopen(this.delivered);
      this.chunks = this.body[Symbol.asyncIterator]();
    }
    this.body.destroy();
    return null;
  }
}
