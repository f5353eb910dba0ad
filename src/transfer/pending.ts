import { SglangError } from "../kernel/errors.js";
import { US_PER_S } from "../kernel/time.js";
import type { DecodeManager } from "./decode-manager.js";
import { failureFrom, failureOf } from "./failures.js";
import type { Topology } from "./prefill-links.js";
import type { KVReceiver } from "./receiver.js";

const TOPOLOGY_ATTEMPTS = 15;
const TOPOLOGY_RETRY_US = US_PER_S;

/** `pending_reqs` of one decode rank: receivers that wait for their prefill's topology or DP rank. */
export class PendingReceivers {
  private list: KVReceiver[] = [];
  private readonly retries = new Map<string, { attempts: number; dueUs: number }>();

  constructor(private readonly manager: DecodeManager) {}

  get deadlineUs(): number {
    let soonestUs = Infinity;
    for (const { host } of this.list)
      soonestUs = Math.min(soonestUs, this.retries.get(host)?.dueUs ?? Infinity);
    return soonestUs;
  }

  add(receiver: KVReceiver): void {
    const dpRank = this.knownDpRank(receiver, this.manager.links.cached(receiver.host));
    if (dpRank === undefined) this.list.push(receiver);
    else receiver.init(dpRank);
  }

  /** `_resolve_pending_reqs`. Returns whether any receiver left the list. */
  resolve(): boolean {
    const { list } = this;
    if (list.length === 0) return false;
    const { dropsFailedPending, clearsFailedRooms } = this.manager.context.config.behaviour.transfer;
    const live = dropsFailedPending && clearsFailedRooms ? list.filter(({ disposed }) => !disposed) : list;
    this.list = [];
    for (const host of new Set(live.map((receiver) => receiver.host))) {
      this.resolveHost(
        host,
        live.filter((receiver) => receiver.host === host),
      );
    }
    return this.list.length < list.length;
  }

  private resolveHost(host: string, receivers: readonly KVReceiver[]): void {
    const { context, endpoint, links } = this.manager;
    let topology = links.cached(host);
    if (!topology) {
      const retry = this.retries.get(host) ?? { attempts: 0, dueUs: 0 };
      if (context.kernel.nowUs < retry.dueUs) return void this.list.push(...receivers);
      this.retries.delete(host);
      try {
        topology = links.fetch(host, receivers[0].request);
      } catch (error) {
        context.tracer.probe("pair-refused");
        if (!(error instanceof SglangError) || !context.config.behaviour.transfer.mismatchFailsRequest)
          throw error;
        for (const receiver of receivers) this.use(receiver, "abort").abort(failureFrom(error));
        return;
      }
      if (!topology) return this.retryLater(host, retry.attempts + 1, receivers);
    }
    for (const receiver of receivers) {
      let dpRank = this.knownDpRank(receiver, topology);
      if (dpRank === undefined && context.transport.call(endpoint, host)) {
        context.tracer.probe("dp-rank-queried");
        dpRank = context.directory.get(host)?.queryDpRank(receiver.request.room, context.loop.wake);
      }
      if (dpRank === undefined) this.list.push(receiver);
      else this.use(receiver, "init").init(dpRank);
    }
  }

  private retryLater(host: string, attempts: number, receivers: readonly KVReceiver[]): void {
    const { kernel, tracer } = this.manager.context;
    tracer.probe("topology-retried");
    if (attempts < TOPOLOGY_ATTEMPTS) {
      this.retries.set(host, { attempts, dueUs: kernel.nowUs + TOPOLOGY_RETRY_US });
      this.list.push(...receivers);
      return;
    }
    const message = `Could not fetch prefill parallel info from ${host} after ${attempts} attempts`;
    const failure = failureOf("transport", "_ensure_prefill_info", message);
    for (const receiver of receivers) this.use(receiver, "abort").abort(failure);
  }

  /** `_resolve_prefill_dp_rank`. */
  private knownDpRank({ request }: KVReceiver, topology: Topology | undefined): number | undefined {
    const { explicitRankWaitsForTopology } = this.manager.context.config.behaviour.transfer;
    if (request.prefillDpRank !== undefined && (topology || !explicitRankWaitsForTopology))
      return request.prefillDpRank;
    if (!topology) return undefined;
    const { dpSize, loadBalanceMethod } = topology.server.config;
    return dpSize === 1 || loadBalanceMethod === "follow_bootstrap_room" ? request.room % dpSize : undefined;
  }

  private use(receiver: KVReceiver, method: "init" | "abort"): KVReceiver {
    if (!receiver.disposed || this.manager.context.config.behaviour.transfer.dropsFailedPending)
      return receiver;
    const message = `AttributeError: 'NoneType' object has no attribute '${method}'`;
    throw new SglangError(
      "other",
      "_resolve_pending_reqs",
      message,
      "used the receiver of a request that it had dropped",
    );
  }
}
