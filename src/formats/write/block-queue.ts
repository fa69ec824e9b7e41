import type { Block } from "../table-writer.js";

const ignore = (): void => {};

/** Settles blocks in the order they were begun. Once one fails so do all later ones, as the file would lack rows. */
export class BlockQueue {
  private last: Promise<unknown> = Promise.resolve();

  /** Runs `begin` at once, and `finish` when both its work and every earlier block are done. */
  add<Work>(begin: () => Work | Promise<Work>, finish: (work: Work) => Block): Promise<Block> {
    const work = new Promise<Work>((resolve) => resolve(begin()));
    const block = this.last.then(() => work).then(finish);
    this.last = block;
    // The caller may be busy with the next page when a block fails, which must not end the process.
    work.catch(ignore);
    block.catch(ignore);
    return block;
  }

  /** Waits for every block, and fails if one did. */
  async finished(): Promise<void> {
    await this.last;
  }
}
