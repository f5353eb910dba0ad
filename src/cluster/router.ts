import type { Failure, RequestKind, Side } from "../events/facts.js";
import { KeyedDraws, type Random } from "../kernel/random.js";
import { FaultList } from "../network/faults.js";
import { heldUsOf, type Injector } from "../network/injector.js";
import { newRequest, type Request } from "../network/request.js";
import type { RouterConfig } from "../scenario/deployment.js";
import { HTTP_US } from "../timing/front-end.js";
import { ABORTED, failureOf } from "../transfer/failures.js";
import { answerSegment, type Arrival, promptFor } from "../workload/requests.js";
import { Attempt, type Call } from "./attempt.js";
import { createPolicy, type Policy } from "./policies.js";
import type { Cluster } from "./process.js";
import { Upstream } from "./upstream.js";
import { CONNECTION_LOST, type Worker } from "./worker.js";

const MAX_ATTEMPTS = 5;
const BACKOFF_US = 50_000;
const BACKOFF_GROWTH = 1.5;
/** The room of a retry or a further sample is two draws below this: 50 bits stay exact in a double. */
const HALF_ROOM = 2 ** 25;
const SIDES = ["prefill", "decode"] as const;

function drawRoom(random: Random): number {
  return 1 + Math.floor(random() * HALF_ROOM) * HALF_ROOM + Math.floor(random() * HALF_ROOM);
}

function isAvailable({ available }: Upstream): boolean {
  return available;
}

/** The failure that the router can see. A stream begins with a 200, so errors inside it pass unnoticed. */
function statusOf(call: Call, failure: Failure | undefined): Failure | undefined {
  return call.spec.stream === false || failure === CONNECTION_LOST ? failure : undefined;
}

function isServerError(failure: Failure | undefined): boolean {
  return failure !== undefined && failure.kind !== "invalid" && failure.kind !== "abort";
}

/** The front end: picks a worker of each role, posts the request to both, and waits for both. */
export class Router {
  private readonly upstreams: Record<Side, Upstream[]> = { prefill: [], decode: [] };
  private readonly policies: Record<Side, Policy>;
  private readonly draws: KeyedDraws;
  /** Kept only for those that a fault could strike. */
  private readonly attempts = new Map<number, Attempt>();

  constructor(
    private readonly cluster: Cluster,
    private readonly injector: Injector,
    private readonly config: RouterConfig,
    workers: readonly Worker[],
    seed: number,
  ) {
    this.draws = new KeyedDraws(seed, "route");
    for (const worker of workers) this.upstreams[worker.side].push(new Upstream(cluster.kernel, worker));
    this.policies = {
      prefill: createPolicy(config.prefillPolicy),
      decode: createPolicy(config.decodePolicy),
    };
  }

  get nowUs(): number {
    return this.cluster.kernel.nowUs;
  }

  startProbes(): void {
    const intervalUs = this.config.healthCheckIntervalUs;
    if (intervalUs > 0)
      for (const side of SIDES) for (const upstream of this.upstreams[side]) upstream.probeEvery(intervalUs);
  }

  send(spec: Arrival, kind: RequestKind, done: () => void): void {
    const faults = FaultList.of(spec.faults);
    this.dispatch({
      spec,
      kind,
      prompt: promptFor(spec),
      faults,
      random: this.draws.streamOf(spec.id),
      sentUs: this.nowUs,
      done,
      attempts: 0,
    });
  }

  workerOf(request: Request, side: Side): string | undefined {
    return this.attempts.get(request.id)?.upstreams[side]?.worker.worker;
  }

  abort(request: Request, target: Side | "both"): void {
    const attempt = this.attempts.get(request.id);
    if (!attempt) return;
    for (const side of SIDES) if (target === side || target === "both") attempt.abort(side);
    if (target === "both") this.close(attempt, ABORTED);
  }

  onAnswer(attempt: Attempt, side: Side): void {
    const { call, open, failures, upstreams, requests } = attempt;
    if (side === "prefill" && !attempt.closed && !statusOf(call, failures.prefill)) attempt.addLoad();
    if (!open.prefill && !open.decode) {
      if (this.attempts.size > 0) for (const { id } of requests) this.attempts.delete(id);
      this.close(attempt, failures.decode ?? statusOf(call, failures.prefill));
    } else if (side === "prefill" && statusOf(call, failures.prefill) && this.isSglang) {
      if (!upstreams.decode.worker.config.behaviour.router.cancelsDecode || attempt.partlyPrefilled) return;
      this.cancel(attempt, "decode");
      this.close(attempt, failures.prefill);
    }
  }

  /** A stream's status comes at once from prefill, so the router need not wait to act on a decode that is down. */
  private onDecodeDown(attempt: Attempt): void {
    if (attempt.closed || !this.streamsPair(attempt)) return;
    if (!attempt.upstreams.decode.worker.config.behaviour.router.drainsPrefillApart)
      this.cancel(attempt, "prefill");
    this.close(attempt, CONNECTION_LOST);
  }

  private cancel(attempt: Attempt, side: Side): void {
    this.cluster.tracer.probe("router-cancelled");
    attempt.cancelled = true;
    this.cluster.kernel.after(HTTP_US, () => attempt.abort(side));
  }

  /** Whether it is a stream through SGLang's PD router. */
  private streamsPair({ upstreams, call }: Attempt): boolean {
    return this.isSglang && upstreams.prefill !== undefined && call.spec.stream !== false;
  }

  private get isSglang(): boolean {
    return this.config.kind === "sglang";
  }

  /** Returns the id of a new request for the schedulers. */
  private open({ spec, kind, prompt, attempts }: Call, sample: number): number {
    const id = this.cluster.nextId("request");
    this.cluster.tracer.emit("sent", id, {
      kind,
      label: spec.id,
      inputLen: prompt.length,
      attempt: attempts,
      sample,
    });
    return id;
  }

  private dispatch(call: Call): void {
    const { cluster } = this;
    const { spec, kind, prompt } = call;
    call.attempts++;
    const id = this.open(call, 0);
    const prefill = this.select(this.upstreams.prefill, this.policies.prefill, spec.prefill, call);
    const decode = this.select(this.upstreams.decode, this.policies.decode, spec.decode, call);
    const lacksPrefill = !prefill && this.upstreams.prefill.length > 0;
    if (lacksPrefill || !decode) {
      const message = `No available ${lacksPrefill ? "prefill" : this.upstreams.decode[0].worker.config.role} workers (all circuits open or unhealthy)`;
      return this.respond(call, id, failureOf("unavailable", "select_pd_pair", message), true);
    }
    const room =
      call.attempts === 1 ? (spec.room ?? 1 + this.draws.uniqueTo(spec.id)) : drawRoom(call.random);
    const request = newRequest({
      id,
      kind,
      prompt,
      room,
      maxNewTokens: spec.output_len,
      ignoreEos: spec.ignore_eos,
      bootstrapHost: prefill?.worker.worker,
      routedDpRank: spec.routed_dp_rank,
      prefillDpRank: spec.disagg_prefill_dp_rank,
      answerSegment: answerSegment(spec),
      grammarError: spec.grammar_error,
      faults: call.faults,
    });
    const primed = (spec.n ?? 1) > 1 && (!prefill || decode.worker.config.behaviour.router.samplesShareRoom);
    const requests = this.samplesOf(call, request, primed);
    const attempt = new Attempt(this, call, requests, { prefill, decode });
    for (const sample of requests) {
      if (call.faults || this.injector.hasWorkerFaults) this.attempts.set(sample.id, attempt);
      if (!cluster.tracer.detailed) continue;
      cluster.tracer.emit("dispatched", sample.id, {
        prefill: (prefill ?? decode).worker.worker,
        decode: decode.worker.worker,
        room: sample.room,
        cancels: this.isSglang && spec.stream === false && requests.length === 1,
      });
    }
    // The gateway's PD router counts a stream only from `create_streaming_response`, once prefill has answered.
    if (!this.streamsPair(attempt) || decode.worker.config.behaviour.router.drainsPrefillApart)
      attempt.addLoad();
    if (prefill) this.post(attempt, prefill, primed);
    this.post(attempt, decode, primed);
  }

  private post(attempt: Attempt, { worker }: Upstream, primed: boolean): void {
    const request = attempt.requests[0];
    const fault = this.injector.visit("dispatch", worker, undefined, request);
    if (fault?.action === "drop") return;
    const intakeUs = worker.frontEnd.intakeUs(this.nowUs, request.prompt.length);
    this.cluster.kernel.after(intakeUs + (fault ? heldUsOf(fault) : 0), () => {
      // A call that was cancelled on its way never arrives.
      if (attempt.cancelled) attempt.answered(worker.side, ABORTED, 0);
      else attempt.arrive(worker, primed);
      if (worker.side === "decode" && !worker.process) this.onDecodeDown(attempt);
    });
  }

  /** What the schedulers will see of a call: its samples, after the run that caches their prompt if `primed`. */
  private samplesOf(call: Call, first: Request, primed: boolean): Request[] {
    const { spec, random } = call;
    const requests = [primed ? newRequest({ ...first, maxNewTokens: 0 }) : first];
    while (requests.length < (spec.n ?? 1) + Number(primed)) {
      const id = this.open(call, requests.length);
      requests.push(newRequest({ ...first, id, room: primed ? first.room : drawRoom(random) }));
    }
    return requests;
  }

  private select(
    all: readonly Upstream[],
    policy: Policy,
    pinned: number | undefined,
    { prompt, random }: Call,
  ): Upstream | undefined {
    if (all.length === 0) return undefined;
    if (pinned !== undefined) return all[pinned % all.length];
    const available = all.every(isAvailable) ? all : all.filter(isAvailable);
    return available.length > 1 ? policy(available, prompt, random) : available[0];
  }

  private close(attempt: Attempt, failure: Failure | undefined): void {
    if (attempt.closed) return;
    attempt.close();
    const { call, upstreams, failures } = attempt;
    const prefillErred = isServerError(statusOf(call, failures.prefill));
    // Once tokens have gone to the client there is no status left to judge, and nothing to retry.
    const decodeErred = !attempt.relaying && isServerError(statusOf(call, failures.decode));
    const erred = prefillErred || decodeErred;
    if (upstreams.prefill) this.charge(upstreams.prefill, prefillErred, erred);
    this.charge(upstreams.decode, decodeErred, erred);
    this.respond(call, attempt.id, failure, erred && failure !== ABORTED, attempt);
  }

  private charge(upstream: Upstream, erred: boolean, eitherErred: boolean): void {
    const shared = upstream.worker.config.behaviour.router.chargesBothWorkers;
    if (this.isSglang) upstream.recordOutcome(!(shared ? eitherErred : erred));
  }

  private respond(
    call: Call,
    id: number,
    failure: Failure | undefined,
    retriable: boolean,
    attempt?: Attempt,
  ): void {
    const { kernel, tracer } = this.cluster;
    if (retriable && this.isSglang && call.attempts < MAX_ATTEMPTS) {
      tracer.probe("router-retried");
      kernel.after(Math.round(BACKOFF_US * BACKOFF_GROWTH ** (call.attempts - 1)), () => this.dispatch(call));
      return;
    }
    const { spec, kind, sentUs } = call;
    // The router reads all of prefill's response before it relays any of decode's.
    const firstTokenUs = attempt ? Math.max(attempt.firstTokenUs, attempt.prefillDoneUs) : Infinity;
    const outputLen = attempt?.outputLen ?? 0;
    tracer.emit("completed", id, {
      kind,
      label: spec.id,
      inputLen: spec.input_len,
      outputLen,
      sentUs,
      firstTokenUs,
      route: attempt?.route,
      failure,
    });
    call.done();
  }
}
