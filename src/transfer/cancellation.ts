import { US_PER_S } from "../kernel/time.js";
import type { Request } from "../network/request.js";
import type { DecodeManager } from "./decode-manager.js";
import type { Target } from "./prefill-links.js";
import type { PrefillManager } from "./prefill-manager.js";

const DEFERRED_RELEASE_US = 30 * US_PER_S;

/** The ABORT that one decode rank sends for one request, and the wait for its acknowledgements. */
export class Cancellation {
  /** The prefill ranks that may still write. */
  private readonly unconfirmed: Set<PrefillManager>;
  private waiting = false;
  private countsAcks = true;

  constructor(
    private readonly manager: DecodeManager,
    private readonly request: Request,
    private readonly host: string,
    targets: readonly Target[],
  ) {
    this.unconfirmed = new Set(targets.map((target) => target.manager));
    this.send();
  }

  get settled(): boolean {
    return !this.waiting || (this.countsAcks && this.unconfirmed.size === 0);
  }

  awaitAcks(countsAcks: boolean): void {
    const { kernel, config, loop } = this.manager.context;
    this.waiting = true;
    this.countsAcks = countsAcks;
    if (config.behaviour.transfer.decodeRelease === "on-ack") return this.resendLater();
    kernel.after(DEFERRED_RELEASE_US, () => {
      this.waiting = false;
      loop.wake();
    });
  }

  private send(): void {
    const { manager: from, request } = this;
    for (const target of this.unconfirmed) {
      const deliver = (): void => target.onAbort(from, request, () => this.confirm(target));
      from.context.transport.send(from.endpoint, target.endpoint, "abort-notice", request, deliver);
    }
  }

  private confirm(target: PrefillManager): void {
    this.unconfirmed.delete(target);
    this.manager.context.loop.wake();
  }

  /** The notice or its answer may be lost, so it is repeated with each heartbeat. */
  private resendLater(): void {
    const { context, endpoint } = this.manager;
    context.kernel.after(context.config.heartbeatIntervalUs, () => {
      if (this.settled || !endpoint.alive) return;
      // A host that can be reached and no longer has the process proves that nothing more will be written.
      if (context.transport.call(endpoint, this.host)) {
        for (const target of this.unconfirmed) if (!target.endpoint.alive) this.confirm(target);
      }
      context.tracer.probe("abort-notice-resent");
      this.send();
      this.resendLater();
    });
  }
}
