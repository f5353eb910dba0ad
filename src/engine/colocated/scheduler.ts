import { NO_REQUEST } from "../../events/events.js";
import type { Request } from "../../network/request.js";
import { ABORTED } from "../../transfer/failures.js";
import { DecodeQueues, DecodeReq } from "../decode/queues.js";
import { RunningBatch } from "../decode/running-batch.js";
import { type Retractor, retractUntilStepFits } from "../decode/shortage.js";
import { chunkedAfter, type Extend, PrefillAdder } from "../prefill/adder.js";
import { prepareForExtend, writesOf } from "../prefill/extend.js";
import type { Rank } from "../rank.js";
import { takeById } from "../req.js";
import { Scheduler, tooLong } from "../scheduler.js";
import { NewTokenRatio } from "./new-token-ratio.js";

/** A pass runs prompts or a decode step, and both only with `--enable-mixed-chunk`. */
interface Batch {
  readonly extend: readonly Extend<DecodeReq>[];
  readonly decode: readonly DecodeReq[];
}

const NONE = [] as const;
const NO_BATCH: Batch = { extend: NONE, decode: NONE };

/** SGLang's `event_loop_normal` and `event_loop_overlap`. New prompts go first, and the running batch waits. */
export class ColocatedScheduler extends Scheduler implements Retractor {
  readonly queues = new DecodeQueues();
  private readonly running: RunningBatch;
  private readonly ratio: NewTokenRatio;
  private chunked: DecodeReq | undefined;
  /** `batch_is_full`: nothing is admitted until a running request leaves. */
  private full = false;
  private lastBatch = NO_BATCH;
  /** With overlap, the batch before that, whose result is due. */
  private earlierBatch = NO_BATCH;
  /** The prompts that this pass is about to launch. */
  private prompts: Batch | undefined;

  constructor(rank: Rank) {
    super(rank);
    this.running = new RunningBatch(rank, this.queues);
    this.ratio = new NewTokenRatio(rank.config.newTokenRatio);
  }

  /** `get_next_batch_to_run`, as far as the prompts. */
  override admit(): boolean {
    if (this.inbox.length > 0) this.processInputs(this.takeInbox());
    if (this.lastBatch.extend.length > 0) this.mergeExtended(this.lastBatch);
    this.earlierBatch = this.lastBatch;
    this.prompts = this.launchExtend();
    return this.prompts !== undefined && this.rank.config.ranksSharePhase;
  }

  launch(promptsOnly: boolean): boolean {
    this.lastBatch = this.prompts ?? (promptsOnly ? NO_BATCH : this.launchDecode());
    this.rank.current = NO_REQUEST;
    return this.lastBatch !== NO_BATCH;
  }

  finish(): void {
    const { extend, decode } = this.rank.config.overlap ? this.earlierBatch : this.lastBatch;
    if (decode.length > 0) this.running.processResult(decode);
    if (extend.length > 0) this.processExtendResult(extend);
    else if (decode.length === 0 && !this.busy) {
      this.checkIdle();
      this.ratio.reset();
    }
    if (this.lastBatch === NO_BATCH) this.answerDroppedProbe();
  }

  override afterForward(): (() => void) | undefined {
    const { extend } = this.lastBatch;
    return extend.length > 0 ? writesOf(this.rank, extend) : undefined;
  }

  override get steadyPasses(): number {
    const { lastBatch, earlierBatch, queues } = this;
    if (this.chunked || (queues.waiting.length > 0 && (!this.full || this.retriesAdmission))) return 0;
    if (lastBatch.extend.length + earlierBatch.extend.length > 0) return 0;
    if (lastBatch === NO_BATCH) return earlierBatch === NO_BATCH ? Infinity : 0;
    return lastBatch.decode === earlierBatch.decode ? this.running.steadySteps : 0;
  }

  override jump(timesUs: readonly number[], passes: number): void {
    if (this.lastBatch === NO_BATCH) return;
    this.ratio.steps += passes;
    this.running.jump(timesUs, passes);
  }

  get liveLengths(): number[] {
    return [...this.queues.waiting, ...this.queues.running].map(({ seqLen }) => seqLen);
  }

  /** Its KV is dropped, so it goes to the back of the queue to compute its prompt and its output so far again. */
  retract(req: DecodeReq): void {
    const { rank } = this;
    if (req.toFinish) return rank.answer(req, req.toFinish);
    req.absorbOutput(req.seqLen);
    req.extendBatches = 0;
    this.queues.waiting.push(req);
    rank.move(req, "retracted");
  }

  retractLast(req: DecodeReq): void {
    if (this.chunked) this.retract(req);
    else this.rank.answer(req, tooLong(req.seqLen, this.rank.memory.reclaimableTokens));
  }

  protected get busy(): boolean {
    return this.lastBatch !== NO_BATCH || this.chunked !== undefined || this.queues.active > 0;
  }

  protected add(request: Request): void {
    const { rank } = this;
    const req = new DecodeReq(request, rank.kernel.nowUs);
    this.validate(req, Infinity, false);
    this.queues.waiting.push(req);
    rank.move(req, "waiting");
  }

  protected abort(id: number): void {
    const waiting = takeById(this.queues.waiting, id);
    if (waiting) return this.rank.answer(waiting, ABORTED);
    const reqs = [...this.queues.running, ...this.lastBatch.extend.map(({ req }) => req), this.chunked];
    for (const req of reqs) if (req?.id === id) req.toFinish = ABORTED;
  }

  /** Windows slide, and so free memory with no request leaving. */
  private get retriesAdmission(): boolean {
    return this.rank.config.swaTokens > 0 && this.rank.behaviour.swaRetriesAdmission;
  }

  /** With overlap, they join the running batch before their first token is known. */
  private mergeExtended({ extend: batch, decode }: Batch): void {
    const { rank, queues, chunked } = this;
    if (chunked && batch.some(({ req }) => req === chunked)) rank.memory.cacheUnfinished(chunked);
    const joining = batch.filter(({ req, isFinal }) => isFinal && !req.answered).map(({ req }) => req);
    // A mixed batch takes the running batch's place, and its `batch_is_full` is not set.
    if (joining.length < batch.length || decode.length > 0) this.full = false;
    queues.running = queues.running.concat(joining);
  }

  /** `_get_new_batch_prefill_raw`. */
  private launchExtend(): Batch | undefined {
    const { rank, chunked } = this;
    const { waiting, running } = this.queues;
    if (this.retriesAdmission) this.full = false;
    if ((this.full || waiting.length === 0) && !chunked) return undefined;
    const adder = new PrefillAdder<DecodeReq>(rank, { running, newTokenRatio: this.ratio.value });
    if (chunked) adder.addChunked(chunked);
    const parked = chunked && adder.batch.length === 0;
    const places = Math.min(
      rank.config.maxRunningRequests - running.length,
      rank.memory.freeRequestSlots + adder.batch.length,
    );
    if (!this.full && !parked) adder.addFrom(waiting, places);
    const { batch } = adder;
    const outOfPlaces = waiting.length > 0 && batch.length >= places;
    rank.waitsForSlots = outOfPlaces;
    this.full ||= running.length > 0 && (adder.outOfMemory || outOfPlaces);
    if (batch.length === 0) {
      if (running.length === 0) this.refuseIfHopeless();
      return undefined;
    }
    for (const { req } of batch) req.retracted = false;
    this.chunked = chunkedAfter(batch, chunked);
    prepareForExtend(rank, batch, this.load);
    return { extend: batch, decode: rank.config.mixedChunk ? this.mixWithRunning() : NONE };
  }

  /** `mix_with_running`. SGLang makes no memory test here; pdsim leaves out a step that would exhaust the pool. */
  private mixWithRunning(): Batch["decode"] {
    const { load, queues, chunked } = this;
    const { memory, config } = this.rank;
    if (this.running.dropEnded()) this.full = false;
    const { running } = queues;
    if (running.length === 0) return NONE;
    const tokens = memory.tokensForDecode(running);
    const owed = chunked ? chunked.prompt.length - chunked.row.length + config.pageSize : 0;
    if (tokens + owed > memory.reclaimableTokens || !memory.makeRoom(tokens)) return NONE;
    const step = { ...load };
    this.running.prepare(step);
    load.requests += step.requests;
    load.newTokens += step.newTokens;
    load.contextTokens += step.contextTokens;
    load.attentionPairs += step.attentionPairs;
    return running;
  }

  /** Nothing else holds memory, so waiting cannot help the request that is next. */
  private refuseIfHopeless(): void {
    const { rank, chunked } = this;
    if (!rank.behaviour.refusesUnschedulable || this.lastBatch !== NO_BATCH) return;
    const req = chunked ?? (this.queues.waiting.shift() as DecodeReq);
    this.chunked = undefined;
    if (chunked) rank.memory.release(chunked, false);
    rank.answer(req, tooLong(req.prompt.length, rank.memory.reclaimableTokens));
  }

  /** `update_running_batch`. */
  private launchDecode(): Batch {
    const { queues, ratio } = this;
    const shrank = this.running.dropEnded();
    const retracted = queues.running.length > 0 && retractUntilStepFits(this.rank, queues, this);
    if (shrank || retracted) this.full = false;
    if (retracted) ratio.estimate(queues.running);
    if (queues.running.length === 0) return NO_BATCH;
    if (!retracted) ratio.steps++;
    this.running.prepare(this.load);
    return { extend: NONE, decode: queues.running };
  }

  /** `process_batch_result_prefill`. */
  private processExtendResult(batch: Batch["extend"]): void {
    const { rank, running } = this;
    rank.changes++;
    rank.output.progress();
    for (const { req, isFinal } of batch) {
      if (!isFinal || req.retracted) continue;
      if (req.maxNewTokens > 0) req.outputLen++;
      running.start(req);
      if (!req.answered) rank.memory.cacheUnfinished(req);
    }
  }
}
