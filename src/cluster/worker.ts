import type { Gpu } from "../catalog/gpus.js";
import { NO_REQUEST } from "../events/events.js";
import type { Failure, Gauges, Role, Side } from "../events/facts.js";
import { promptOf } from "../kernel/prompt.js";
import { Table } from "../kernel/table.js";
import type { Output } from "../engine/rank.js";
import { DEFAULT_SOCKET_LIMIT, type Host } from "../network/network.js";
import { newRequest, type Request } from "../network/request.js";
import type { ServerConfig } from "../scenario/deployment.js";
import { FrontEnd } from "../timing/front-end.js";
import { failureOf } from "../transfer/failures.js";
import { addGauges } from "./gauges.js";
import { type Cluster, Process } from "./process.js";

/** The other end of an HTTP call to a worker. */
export interface Caller {
  firstToken(): void;
  answered(side: Side, failure: Failure | undefined, outputLen: number): void;
}

const WARMUP_PROMPT = promptOf([10, 11, 12, 13].map((token) => [token, 1]));
const WARMUP_OUTPUT_LEN = 8;
const PROBE_PROMPT = promptOf([[0, 1]]);

export const CONNECTION_LOST = failureOf(
  "unavailable",
  "execute_dual_dispatch",
  "Server error: connection closed",
);

/** To a router, a colocated server is the side that streams the tokens. */
export function sideOf(role: Role): Side {
  return role === "prefill" ? "prefill" : "decode";
}

/** One launched server: its HTTP front end and DP controller, across restarts. */
export class Worker implements Host, Output {
  readonly side: Side;
  readonly frontEnd: FrontEnd;
  readonly gpu: Gpu;
  readonly socketLimit: number;
  cutUntilUs = 0;
  stalledUntilUs = 0;
  /** Absent while the worker is down. */
  process: Process | undefined;
  lastOutputUs = -1;
  /** The last time that it did anything for a request other than a probe. */
  lastWorkUs = 0;
  private calls = new Table<{ caller: Caller; dpRank: number }>();
  private nextDpRank = 0;
  /** The totals of its dead processes. */
  private past = { gpuBusyUs: 0, linkBusyUs: 0, promptBusyUs: 0, retractions: 0 };

  constructor(
    private readonly cluster: Cluster,
    readonly config: ServerConfig,
    readonly worker: string,
  ) {
    this.side = sideOf(config.role);
    this.frontEnd = new FrontEnd(config);
    this.gpu = config.gpu;
    this.socketLimit = config.spec.socket_limit ?? DEFAULT_SOCKET_LIMIT;
  }

  start(): void {
    const { cluster, config } = this;
    this.process = new Process(cluster, config, this.worker, this);
    this.nextDpRank = 0;
    for (let i = 0; i < (config.skipServerWarmup ? 0 : config.dpSize); i++) {
      // Only the room's remainder matters, and SGLang's own is too large for a double.
      const dpSize = BigInt(config.dpSize);
      const room = Number((BigInt(i) * (2n ** 63n / dpSize) + BigInt(i % config.tpSize)) % dpSize);
      const id = cluster.nextId("request");
      this.enqueue(
        newRequest({ id, kind: "warmup", prompt: WARMUP_PROMPT, maxNewTokens: WARMUP_OUTPUT_LEN, room }),
      );
    }
  }

  gauges(): Gauges {
    const { worker, config, calls, process } = this;
    const { gpuBusyUs, linkBusyUs, promptBusyUs, retractions } = this.past;
    const gauges = {
      worker,
      role: config.role,
      gpuBusyUs,
      linkBusyUs,
      promptBusyUs,
      retractions,
      waitsForMemory: false,
      waitsForSlots: false,
      poolUsed: 0,
      requests: calls.size,
    };
    if (process) addGauges(gauges, process);
    return gauges;
  }

  kill(): void {
    const { tracer } = this.cluster;
    this.past = this.gauges();
    this.process?.kill();
    this.process = undefined;
    if (tracer.detailed) tracer.emit("killed", NO_REQUEST, { worker: this.worker });
    const calls = this.calls.values();
    this.calls = new Table();
    for (const { caller } of calls) caller.answered(this.side, CONNECTION_LOST, 0);
  }

  /** `/health`. Returns whether it answers without waiting for the engine. */
  probe(): boolean {
    if (!this.process) return false;
    if (!this.config.healthGenerates) return true;
    const id = this.cluster.nextId("request");
    this.enqueue(
      newRequest({ id, kind: "probe", prompt: PROBE_PROMPT, maxNewTokens: 1, room: 0, ignoreEos: false }),
    );
    return false;
  }

  submit(request: Request, caller: Caller): void {
    if (!this.process) return caller.answered(this.side, CONNECTION_LOST, 0);
    const { tracer, kernel } = this.cluster;
    const { contextLen } = this.config;
    this.lastWorkUs = kernel.nowUs;
    const total = request.prompt.length + request.maxNewTokens;
    if (total < contextLen) return this.calls.set(request.id, { caller, dpRank: this.enqueue(request) });
    const message =
      `Requested token count exceeds the model's maximum context length of ${contextLen} tokens. ` +
      `You requested a total of ${total} tokens.`;
    const failure = failureOf("invalid", "_validate_one_request", message);
    if (tracer.detailed)
      tracer.emit("refused", request.id, { worker: this.worker, side: this.side, failure });
    caller.answered(this.side, failure, 0);
  }

  abort(request: Request): void {
    const call = this.calls.get(request.id);
    if (call) this.deliver(call.dpRank, request, true);
  }

  firstToken(request: Request): void {
    this.calls.get(request.id)?.caller.firstToken();
  }

  answer(request: Request, failure: Failure | undefined, outputLen: number): void {
    this.lastOutputUs = this.cluster.kernel.nowUs;
    const call = this.calls.get(request.id);
    if (!call) return;
    this.lastWorkUs = this.lastOutputUs;
    this.calls.delete(request.id);
    call.caller.answered(this.side, failure, outputLen);
  }

  progress(idle = false): void {
    this.lastOutputUs = this.cluster.kernel.nowUs;
    // A probe ends on decode without a step.
    if (this.side === "decode" && !idle) this.lastWorkUs = this.lastOutputUs;
  }

  private enqueue(request: Request): number {
    const dpRank = this.config.dpSize === 1 ? 0 : this.pickDpRank(request);
    this.deliver(dpRank, request, false);
    return dpRank;
  }

  private deliver(dpRank: number, request: Request, abort: boolean): void {
    const entry = this.process?.entries[dpRank];
    entry?.scheduler.inbox.push({ request, abort });
    entry?.loop.wake();
  }

  /** `DataParallelController`. */
  private pickDpRank({ room, routedDpRank }: Request): number {
    const { dpSize, loadBalanceMethod } = this.config;
    if (this.config.role !== "decode" && routedDpRank !== undefined) return routedDpRank % dpSize;
    if (loadBalanceMethod === "follow_bootstrap_room") return room % dpSize;
    if (loadBalanceMethod === "round_robin") return this.nextDpRank++ % dpSize;
    const byTokens = loadBalanceMethod === "total_tokens";
    if (byTokens) this.process?.catchUp();
    const loads = (this.process?.entries ?? []).map(({ scheduler }) => {
      const lengths = [
        ...scheduler.inbox.map(({ request }) => request.prompt.length),
        ...scheduler.liveLengths,
      ];
      return byTokens ? lengths.reduce((sum, length) => sum + length, 0) : lengths.length;
    });
    return loads.indexOf(Math.min(...loads));
  }
}
