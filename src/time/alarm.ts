/** Lets one loop sleep until it has a reason to look again. A ring while the loop is awake ends its next wait at once. */
export class Alarm {
  private rung = false;
  private wake: (() => void) | undefined;

  readonly ring = (): void => {
    this.rung = true;
    this.wake?.();
  };

  /** Resolves after a ring, an abort or `ms`, whichever comes first. */
  async wait(ms: number, signal?: AbortSignal): Promise<void> {
    if (!this.rung && !signal?.aborted) {
      const timer = setTimeout(this.ring, ms);
      signal?.addEventListener("abort", this.ring);
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      clearTimeout(timer);
      signal?.removeEventListener("abort", this.ring);
      this.wake = undefined;
    }
    this.rung = false;
  }
}
