import { SglangError } from "../kernel/errors.js";
import type { Request } from "../network/request.js";
import type { ServerConfig } from "../scenario/deployment.js";
import type { BootstrapServer } from "./bootstrap.js";
import type { DecodeManager } from "./decode-manager.js";
import { unequalTpRefusal } from "./planner.js";
import type { PrefillManager } from "./prefill-manager.js";
import { type RankMapping, resolveRankMapping } from "./rank-mapping.js";

/** A prefill rank that this decode rank talks to. */
export interface Target {
  readonly manager: PrefillManager;
  readonly isDummy: boolean;
}

/** What one decode rank has cached about one prefill worker. */
export interface Topology {
  /** The incarnation that it was fetched from. */
  readonly server: BootstrapServer;
  readonly mapping: RankMapping;
  /** By prefill DP rank. */
  readonly targets: (Target[] | undefined)[];
  heartbeatFailures: number;
}

function checkCompatible(prefill: ServerConfig, decode: ServerConfig): void {
  const { handshakeChecksPageSize, handshakeChecksDtype, handshakeChecksTp, nixlSlicesHeads } =
    decode.behaviour.transfer;
  const refuse = (message: string): never => {
    throw new SglangError(
      "mismatch",
      "try_ensure_parallel_info",
      message,
      "met a prefill that it cannot work with",
    );
  };
  const differ = (what: string, name: string, theirs: string | number, ours: string | number): never =>
    refuse(`${what} mismatch: prefill server has ${name}=${theirs}, but decode server has ${name}=${ours}.`);

  if (handshakeChecksPageSize && prefill.pageSize !== decode.pageSize)
    differ("Page size", "page_size", prefill.pageSize, decode.pageSize);
  if (handshakeChecksDtype && prefill.kvCacheDtype !== decode.kvCacheDtype) {
    differ("KV cache dtype", "kv_cache_dtype", prefill.kvCacheDtype, decode.kvCacheDtype);
  }
  const [p, d] = [prefill.attnTpSize, decode.attnTpSize];
  if (p === d) return;
  if (decode.backend === "nixl" && !decode.isMla && !nixlSlicesHeads) {
    refuse("PD with different TP sizes per DP rank is not yet supported for non-MLA models");
  }
  if (!handshakeChecksTp) return;
  if (Math.max(p, d) % Math.min(p, d) !== 0) differ("Attention TP", "attn_tp_size", p, d);
  const refusal = unequalTpRefusal({ ...decode, behaviour: decode.behaviour.transfer });
  if (refusal) refuse(refusal);
}

/** A decode rank's cache of prefill topologies and endpoints, and the heartbeat that empties it. */
export class PrefillLinks {
  private readonly topologies = new Map<string, Topology>();
  private beating = false;

  constructor(private readonly manager: DecodeManager) {}

  cached(host: string): Topology | undefined {
    return this.topologies.get(host);
  }

  /** `try_ensure_parallel_info`. Throws if the two sides are incompatible. */
  fetch(host: string, request: Request): Topology | undefined {
    const { context, endpoint } = this.manager;
    const server = context.transport.call(endpoint, host, "topology", request) && context.directory.get(host);
    if (!server || !server.ready) return undefined;
    const [prefill, decode] = [server.config, context.config];
    checkCompatible(prefill, decode);
    const mapping = resolveRankMapping(
      { tpSize: prefill.attnTpSize, ppSize: prefill.ppSize, sendingCpRanks: 1 },
      { tpSize: decode.attnTpSize, ppSize: 1, tpRank: endpoint.tpRank, ppRank: 0 },
      decode.isMla,
    );
    const topology = { server, mapping, targets: [], heartbeatFailures: 0 };
    this.topologies.set(host, topology);
    return topology;
  }

  /** `_setup_bootstrap_infos`: looks the ranks up once, and registers this rank's buffers with each. */
  connect(host: string, topology: Topology, dpRank: number, request: Request): Target[] | undefined {
    const known = topology.targets[dpRank];
    if (known) return known;
    const { manager: self } = this;
    const { transport, directory, config } = self.context;
    const { tpRanks, ppRanks } = topology.mapping;
    const targets: Target[] = [];
    for (const tpRank of tpRanks) {
      for (const ppRank of ppRanks.toReversed()) {
        if (!transport.call(self.endpoint, host, "lookup", request)) return undefined;
        const manager = directory.get(host)?.route(dpRank, tpRank, ppRank);
        if (!manager) return undefined;
        targets.push({ manager, isDummy: config.isMla && tpRank !== tpRanks[0] });
      }
    }
    for (const { manager } of targets) {
      transport.send(self.endpoint, manager.endpoint, undefined, request, () =>
        manager.onRegister(self, request),
      );
    }
    return (topology.targets[dpRank] = targets);
  }

  /** Heartbeats to healthy peers change nothing, so they are simulated only after a disturbance. */
  watch(): void {
    const { kernel, config } = this.manager.context;
    if (this.beating || (config.backend === "nixl" && !config.behaviour.transfer.nixlHeartbeat)) return;
    this.beating = true;
    kernel.after(config.heartbeatIntervalUs - (kernel.nowUs % config.heartbeatIntervalUs), () => this.beat());
  }

  private beat(): void {
    this.beating = false;
    const { context, endpoint } = this.manager;
    if (!endpoint.alive) return;
    const { heartbeatMaxFailures, behaviour } = context.config;
    for (const [host, topology] of this.topologies) {
      const server = context.transport.call(endpoint, host) ? context.directory.get(host) : undefined;
      topology.heartbeatFailures = server ? 0 : topology.heartbeatFailures + 1;
      const restarted = server && server !== topology.server && behaviour.transfer.heartbeatSeesRestart;
      if (restarted || topology.heartbeatFailures >= heartbeatMaxFailures) {
        context.tracer.probe("heartbeat-lost");
        this.topologies.delete(host);
        this.manager.failRoomsOf(host);
      } else if (!server) this.watch();
    }
  }
}
