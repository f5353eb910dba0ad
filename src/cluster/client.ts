import { callback } from "../kernel/callback.js";
import type { Kernel } from "../kernel/kernel.js";
import { toUs } from "../kernel/time.js";
import type { Arrival, Load } from "../workload/requests.js";
import type { Router } from "./router.js";

/** Sends a load's requests at their times, and holds them back while too many are open. A conversation stays open between turns. */
export class Client {
  /** When the latest request is, or was, due. */
  dueUs = 0;
  private startUs = 0;
  private open = 0;
  private next: Arrival | undefined;
  private scheduled = false;

  constructor(
    private readonly kernel: Kernel,
    private readonly router: Router,
    private readonly load: Load,
  ) {}

  start(): void {
    this.startUs = this.kernel.nowUs;
    this.next = this.load.arrivals.next().value as Arrival | undefined;
    this.pump();
  }

  private readonly pump = callback((): void => {
    const { kernel, load } = this;
    this.scheduled = false;
    while (this.next && this.open < load.maxConcurrency) {
      const dueUs = this.startUs + toUs(this.next.at_s ?? 0);
      this.dueUs = Math.max(this.dueUs, dueUs);
      if (dueUs > kernel.nowUs) return this.pumpAt(dueUs);
      this.open++;
      this.send(this.next);
      this.next = load.arrivals.next().value as Arrival | undefined;
    }
  });

  /** Like bench_serving, it goes on to the next turn even after a failure. */
  private send(request: Arrival): void {
    const { nextTurn } = request;
    this.router.send(request, "client", nextTurn ? () => this.think(nextTurn) : this.onDone);
  }

  private think(turn: Arrival): void {
    const dueUs = this.kernel.nowUs + this.load.thinkUs;
    this.dueUs = Math.max(this.dueUs, dueUs);
    this.kernel.at(dueUs, () => this.send(turn));
  }

  private readonly onDone = callback((): void => {
    if (this.open-- === this.load.maxConcurrency && !this.scheduled) this.pumpAt(this.kernel.nowUs);
  });

  private pumpAt(timeUs: number): void {
    this.scheduled = true;
    this.kernel.at(timeUs, this.pump);
  }
}
