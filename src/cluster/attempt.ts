import type { Failure, RequestKind, Side } from "../events/facts.js";
import type { Prompt } from "../kernel/prompt.js";
import type { Random } from "../kernel/random.js";
import type { FaultList } from "../network/faults.js";
import type { Request } from "../network/request.js";
import type { Arrival } from "../workload/requests.js";
import { SampleGroup } from "./samples.js";
import type { Upstream } from "./upstream.js";
import type { Caller } from "./worker.js";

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

/** One paired dispatch. */
export class Attempt implements Caller {
  firstTokenUs = Infinity;
  prefillDoneUs = Infinity;
  outputLen = 0;
  readonly open = { prefill: true, decode: true };
  readonly failures: Record<Side, Failure | undefined> = { prefill: undefined, decode: undefined };
  /** The client has had its response, or has gone. */
  closed = false;
  cancelled = false;
  private readonly groups: Partial<Record<Side, SampleGroup>> = {};

  constructor(
    private readonly router: Dispatcher,
    readonly call: Call,
    /** One, unless the call asks for several samples. */
    readonly requests: readonly Request[],
    readonly upstreams: Record<Side, Upstream>,
  ) {}

  /** The request under which the outcome is reported: one that failed, if any did. */
  get id(): number {
    const { prefill, decode } = this.groups;
    return (decode?.failed ?? prefill?.failed ?? this.requests[0]).id;
  }

  /** Decode has KV to work on for some sample, whatever became of the rest. */
  get partlyPrefilled(): boolean {
    return this.groups.prefill?.anySucceeded ?? false;
  }

  abort(side: Side): void {
    this.groups[side]?.stop();
    for (const request of this.requests) this.upstreams[side].worker.abort(request);
  }

  /** The call reaches one side's front end. */
  arrive(side: Side, primed: boolean): void {
    const { requests, call } = this;
    const { worker } = this.upstreams[side];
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
    this.open[side] = false;
    this.failures[side] = failure;
    if (side === "decode") this.outputLen = outputLen;
    else this.prefillDoneUs = this.router.nowUs;
    this.router.onAnswer(this, side);
  }
}
