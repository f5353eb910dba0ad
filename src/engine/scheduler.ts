import { NO_REQUEST } from "../events/events.js";
import type { Failure } from "../events/facts.js";
import { SglangError } from "../kernel/errors.js";
import { ceilToPage } from "../kernel/pages.js";
import { promptOf } from "../kernel/prompt.js";
import type { Request } from "../network/request.js";
import type { RankLoad } from "../timing/step.js";
import { failureOf } from "../transfer/failures.js";
import type { Rank } from "./rank.js";
import type { Req } from "./req.js";

export interface Input {
  readonly request: Request;
  readonly abort: boolean;
}

const NO_INPUTS: readonly Input[] = [];
/** What stands in for a prompt that is too long. */
const ONE_TOKEN = promptOf([[0, 1]]);
/** `max_req_input_len` is this far below `max_req_len`. */
const INPUT_MARGIN = 5;

/**
 * What the prefill, decode and colocated schedulers have in common. One pass of SGLang's event loop is
 * `launch()` and then `finish()`; whoever calls them supplies the time in between.
 */
export abstract class Scheduler {
  inbox: Input[] = [];
  /** The size of the batch that `launch` last returned true for. */
  readonly load: RankLoad = {
    phase: "decode",
    requests: 0,
    newTokens: 0,
    contextTokens: 0,
    attentionPairs: 0,
  };
  private arrivals = 0;
  private checkedAt = 0;
  private droppedProbe = false;

  constructor(readonly rank: Rank) {}

  /** Comes before any `launch` of the ranks that step together. Returns whether none of them may decode in this pass. */
  admit(): boolean {
    return false;
  }

  /** Takes input, polls, and forms a batch. Returns whether there is one. */
  abstract launch(promptsOnly?: boolean): boolean;
  /** Handles the result of this pass's batch or, with overlap, of the previous one. */
  abstract finish(): void;
  /** The length of each request in its queues, for balancing DP ranks. */
  abstract get liveLengths(): number[];

  /** What to do when the batch just launched has run, if observers need to see its writes. */
  afterForward(): (() => void) | undefined {
    return undefined;
  }

  /** Accounts for passes that would have changed nothing. */
  skip(_passes: number): void {}

  /** For how many passes after a quiet one it will do no more than step its running batch. Infinity if it is idle. */
  get steadyPasses(): number {
    return 0;
  }

  /** Does what that many steady passes, at these times, would have done. */
  jump(_timesUs: readonly number[], _passes: number): void {}

  /** The first time after `afterUs` at which a poll could time out, or Infinity. */
  nextDeadlineUs(_afterUs: number): number {
    return Infinity;
  }

  /** Requests that have been answered and still hold memory. */
  get heldBack(): number[] {
    return [];
  }

  get tableEntries(): number {
    return 0;
  }

  /** `is_fully_idle`, negated. It ignores the queues that wait on the other side. */
  protected abstract get busy(): boolean;
  protected abstract add(request: Request): void;
  protected abstract abort(id: number): void;

  protected processInputs(inputs: readonly Input[]): void {
    const { rank } = this;
    for (const { request, abort } of inputs) {
      rank.changes++;
      rank.current = request.id;
      if (abort) {
        if (rank.tracer.detailed) rank.tracer.emit("abort-received", request.id, { at: rank.place });
        this.abort(request.id);
      } else if (request.kind !== "probe" || !this.busy) {
        this.announce(request);
        this.add(request);
      } else this.droppedProbe = true;
    }
    rank.current = NO_REQUEST;
  }

  protected takeInbox(): readonly Input[] {
    const { inbox } = this;
    if (inbox.length === 0) return NO_INPUTS;
    this.inbox = [];
    return inbox;
  }

  /**
   * `handle_generate_request`'s checks and the queue's own. Returns a failure to answer with. A
   * prompt that is too long and not `refused` becomes one token and carries on.
   */
  protected validate(req: Req, capacityTokens: number, refuses: boolean): Failure | undefined {
    const { config, behaviour, tracer } = this.rank;
    const { maxReqLen, maxTotalNumTokens, pageSize } = config;
    const { length } = req.prompt;
    req.maxNewTokens = Math.min(req.maxNewTokens, maxReqLen - length - 1);
    if (behaviour.clampsOutputToPages) {
      const room = maxTotalNumTokens - ceilToPage(length, pageSize) - pageSize - 1;
      req.maxNewTokens = Math.max(0, Math.min(req.maxNewTokens, room));
    }
    const limit = maxReqLen - INPUT_MARGIN;
    if (length < limit && length <= capacityTokens) return undefined;
    tracer.probe("prompt-rejected");
    if (length < limit) return tooLong(length, capacityTokens);
    const message = `Input length (${length} tokens) exceeds the maximum allowed length (${limit} tokens).`;
    const failure = failureOf("invalid", "validate_input_length", message);
    if (refuses) return failure;
    req.prompt = ONE_TOKEN;
    req.inputLen = 1;
    req.toFinish = failure;
    return undefined;
  }

  /** `on_idle`, for a pass with no batch. It lets a scheduler that is stuck pass its health checks. */
  protected answerDroppedProbe(): void {
    if (this.droppedProbe && this.rank.behaviour.idleAnswersProbes) this.rank.output.progress(true);
    this.droppedProbe = false;
  }

  /** `self_check_during_idle`, for a caller that has found its queues empty. */
  protected checkIdle(): void {
    const { rank } = this;
    if (this.checkedAt === rank.changes || !rank.config.strictIdleCheck) return;
    this.checkedAt = rank.changes;
    const leak = rank.memory.idleLeak();
    if (leak) throw new SglangError("leak", "check_memory", leak, "found memory missing while idle");
  }

  private announce({ id, kind, prompt, maxNewTokens }: Request): void {
    const { tracer, place: at } = this.rank;
    const number = ++this.arrivals;
    if (tracer.detailed) tracer.emit("arrived", id, { at, kind, number, prompt, maxNewTokens });
  }
}

export function tooLong(length: number, capacityTokens: number): Failure {
  const message = `Request exceeds the maximum number of tokens: ${length} > ${capacityTokens}`;
  return failureOf("invalid", "_check_if_req_exceed_kv_capacity", message);
}
