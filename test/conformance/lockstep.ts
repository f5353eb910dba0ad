import type { Observer } from "../../src/events/events.js";
import type { Side } from "../../src/events/facts.js";
import { Tracer } from "../../src/events/tracer.js";
import { Kernel } from "../../src/kernel/kernel.js";
import type { Input, Scheduler } from "../../src/engine/scheduler.js";
import type { Endpoint, Transport, WriteJob } from "../../src/network/transport.js";
import type { ServerConfig } from "../../src/scenario/deployment.js";
import { BootstrapServer } from "../../src/transfer/bootstrap.js";
import { startScheduler } from "../../src/cluster/process.js";

/** Messages arrive at once, and a write completes, data and notification together, a fixed number of rounds later. */
class RoundTransport implements Transport {
  private round = 0;
  private writes: { dueRound: number; job: WriteJob }[] = [];

  constructor(private readonly writeDelayRounds: number) {}

  nextRound(): void {
    this.round++;
    const due = this.writes.filter(({ dueRound }) => dueRound <= this.round);
    this.writes = this.writes.slice(due.length);
    for (const { job } of due) this.complete(job);
  }

  send(...[, , , , deliver]: Parameters<Transport["send"]>): void {
    deliver();
  }

  write(_from: Endpoint, _to: Endpoint, job: WriteJob): void {
    if (this.writeDelayRounds === 0) this.complete(job);
    else this.writes.push({ dueRound: this.round + this.writeDelayRounds, job });
  }

  writableUs(): number {
    return 0;
  }

  call(): boolean {
    return true;
  }

  reach(): void {
    // Rounds have no faults.
  }

  private complete(job: WriteJob): void {
    job.land();
    job.notify(false);
    job.finish(true);
  }
}

/** The worker that a lockstep request must name as its bootstrap host. */
const LOCKSTEP_HOST = "prefill";

function ignore(): void {}

/**
 * One prefill and one decode scheduler that take turns, a pass each per round. The clock stands
 * still, so no timeout fires. This is how the conformance vectors were recorded from SGLang.
 */
export class Lockstep {
  readonly schedulers: Record<Side, Scheduler>;
  private readonly transport: RoundTransport;

  constructor(
    configs: Record<Side, ServerConfig>,
    writeDelayRounds: number,
    observers: readonly Observer[] = [],
  ) {
    const kernel = new Kernel();
    this.transport = new RoundTransport(writeDelayRounds);
    let id = 0;
    const world = {
      kernel,
      tracer: new Tracer(kernel, observers),
      transport: this.transport,
      counted: false,
      rankGroups: 1,
      directory: new Map([[LOCKSTEP_HOST, new BootstrapServer(configs.prefill)]]),
      nextId: (): number => id++,
    };
    const start = (worker: Side): Scheduler =>
      startScheduler(world, configs[worker], {
        worker,
        dpRank: 0,
        ppRank: 0,
        loop: { id: 0, gpuFreeUs: 0, wake: ignore, block: ignore },
        output: { firstToken: ignore, answer: ignore, progress: ignore },
      }).scheduler;
    this.schedulers = { prefill: start("prefill"), decode: start("decode") };
  }

  /** Throws SglangError if a scheduler dies. */
  round(inputs: Partial<Record<Side, Input[]>> = {}): void {
    this.transport.nextRound();
    for (const side of ["prefill", "decode"] as const) {
      const scheduler = this.schedulers[side];
      scheduler.inbox.push(...(inputs[side] ?? []));
      scheduler.launch();
      scheduler.afterForward()?.();
      scheduler.finish();
    }
  }
}
