import { NO_REQUEST } from "../events/events.js";
import type { Gauges } from "../events/facts.js";
import { callback } from "../kernel/callback.js";
import type { World } from "../transfer/context.js";
import type { Process } from "./process.js";

const FIRST_INTERVAL_US = 10_000;
const READINGS_PER_DOUBLING = 128;

/** Adds a live process's part to a reading. */
export function addGauges(gauges: Gauges, process: Process): void {
  const { loops, started } = process;
  process.catchUp();
  for (const loop of loops) {
    gauges.gpuBusyUs += loop.busyUs / loops.length;
    gauges.promptBusyUs += loop.promptBusyUs / loops.length;
  }
  for (const { scheduler, endpoints } of started) {
    const { memory, retractions, waitsForMemory, waitsForSlots } = scheduler.rank;
    gauges.retractions += retractions;
    gauges.waitsForMemory ||= waitsForMemory;
    gauges.waitsForSlots ||= waitsForSlots;
    gauges.poolUsed += memory.usedFraction / started.length;
    for (const { linkBusyUs } of endpoints)
      gauges.linkBusyUs += linkBusyUs / endpoints.length / started.length;
  }
}

/** Reads every worker while the load runs, less and less often, so that a long run costs little more than a short one. */
export class GaugeReader {
  private startUs = 0;
  private intervalUs = FIRST_INTERVAL_US;
  private running = false;

  constructor(
    private readonly world: World,
    private readonly workers: readonly { gauges(): Gauges }[],
  ) {}

  start(): void {
    this.running = this.world.tracer.wants("gauges");
    this.startUs = this.world.kernel.nowUs;
    this.tick();
  }

  stop(): void {
    if (this.running) this.read(0);
    this.running = false;
  }

  private readonly tick = callback((): void => {
    if (!this.running) return;
    const { kernel } = this.world;
    if (kernel.nowUs - this.startUs >= 2 * READINGS_PER_DOUBLING * this.intervalUs) this.intervalUs *= 2;
    this.read(this.intervalUs);
    kernel.setBackground(kernel.after(this.intervalUs, this.tick), true);
  });

  private read(intervalUs: number): void {
    const workers = this.workers.map((worker) => worker.gauges());
    this.world.tracer.emit("gauges", NO_REQUEST, { workers, intervalUs });
  }
}
