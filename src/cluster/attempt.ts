import type { Payload } from "../events/events.js";
import type { Failure, RequestKind, Side } from "../events/facts.js";
import type { Prompt } from "../kernel/prompt.js";
import type { Random } from "../kernel/random.js";
import type { FaultList } from "../network/faults.js";
import type { Request } from "../network/request.js";
import type { Arrival } from "../workload/requests.js";
import { SampleGroup } from "./samples.js";
import type { Upstream } from "./upstream.js";
import type { Caller, Worker } from "./worker.js";

interface Dispatcher {
  readonly nowUs: number;
  onAnswer(attempt: Attempt, side: Side): void;
}

/** A client's call, over all its attempts. */
export interface Call {
  readonly spec: Arrival;
  readonly kind: RequestKind;
  readonly prompt: Prompt;
  readonly faults: FaultList | undefined;
  readonly random: Random;
  readonly sentUs: number;
  readonly done: () => void;
  attempts: number;
}

/** One dispatch, to a pair of workers or to a colocated one. */
export class Attempt implements Caller {
  firstTokenUs = Infinity;
  prefillDoneUs: number;
  outputLen = 0;
  readonly open: Record<Side, boolean>;
  readonly failures: Record<Side, Failure | undefined> = { prefill: undefined, decode: undefined };
  /** The client has had its response, or has gone. */
  closed = false;
  cancelled = false;
  /** The router had begun to pass decode's stream on when that ended. */
  relaying = false;
  private isLoad = false;
  private readonly groups: Partial<Record<Side, SampleGroup>> = {};

  constructor(
    private readonly router: Dispatcher,
    readonly call: Call,
    /** One, unless the call asks for several samples. */
    readonly requests: readonly Request[],
    /** A colocated server takes decode's part, and there is no prefill. */
    readonly upstreams: { prefill: Upstream | undefined; decode: Upstream },
  ) {
    this.open = { prefill: upstreams.prefill !== undefined, decode: true };
    this.prefillDoneUs = upstreams.prefill ? Infinity : 0;
  }

  /** The request under which the outcome is reported: one that failed, if any did. */
  get id(): number {
    const { prefill, decode } = this.groups;
    return (decode?.failed ?? prefill?.failed ?? this.requests[0]).id;
  }

  get route(): Payload<"completed">["route"] {
    const { decode, prefill = decode } = this.upstreams;
    return {
      prefill: prefill.worker.worker,
      decode: decode.worker.worker,
      milestones: this.requests[0].milestones,
    };
  }

  /** Decode has KV to work on for some sample, whatever became of the rest. */
  get partlyPrefilled(): boolean {
    return this.groups.prefill?.anySucceeded ?? false;
  }

  /** It counts in the load of both its workers from now until it is closed. */
  addLoad(): void {
    if (!this.isLoad) this.shiftLoad(1);
    this.isLoad = true;
  }

  close(): void {
    this.closed = true;
    if (this.isLoad) this.shiftLoad(-1);
  }

  abort(side: Side): void {
    this.groups[side]?.stop();
    for (const request of this.requests) this.upstreams[side]?.worker.abort(request);
  }

  /** The call reaches one side's front end. */
  arrive(worker: Worker, primed: boolean): void {
    const { requests, call } = this;
    const { side } = worker;
    if (requests.length === 1) return worker.submit(requests[0], this);
    this.groups[side] = new SampleGroup(worker, requests, this, {
      primed,
      stream: call.spec.stream !== false,
    });
    this.groups[side].start();
  }

  firstToken(): void {
    this.firstTokenUs = Math.min(this.firstTokenUs, this.router.nowUs);
  }

  answered(side: Side, failure: Failure | undefined, outputLen: number): void {
    if (side === "decode") {
      this.relaying = this.call.spec.stream !== false && !this.open.prefill && this.firstTokenUs < Infinity;
      this.open.decode = false;
      this.failures.decode = failure;
      this.outputLen = outputLen;
    } else {
      this.open.prefill = false;
      this.failures.prefill = failure;
      this.prefillDoneUs = this.router.nowUs;
    }
    this.router.onAnswer(this, side);
  }

  private shiftLoad(requests: number): void {
    const { prefill, decode } = this.upstreams;
    if (prefill) prefill.load += requests;
    decode.load += requests;
  }
}
