import type { Handle } from "./handles.js";

/** A thread's work on one chunk. It yields the writes that it blocks on. */
export type Job = Generator<readonly Handle[], void, void>;

/** A FIFO queue and the one thread that serves it, so a slow write holds up everything behind it. */
export class TransferThread {
  private readonly queue: Job[] = [];
  private blockedOn: readonly Handle[] = [];
  private running = false;
  private dead = false;

  put(job: Job): void {
    this.queue.push(job);
    this.resume();
  }

  die(): void {
    this.dead = true;
  }

  resume(): void {
    if (this.running) return;
    this.running = true;
    while (!this.dead && this.queue.length > 0 && this.blockedOn.every(({ state }) => state !== "PROC")) {
      const step = this.queue[0].next();
      if (step.done) this.queue.shift();
      else this.blockedOn = step.value;
    }
    this.running = false;
  }
}
