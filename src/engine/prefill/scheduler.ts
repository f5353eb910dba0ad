import { NO_REQUEST } from "../../events/events.js";
import { KVPoll } from "../../events/facts.js";
import type { Request } from "../../network/request.js";
import { ABORTED, failureOf } from "../../transfer/failures.js";
import { FakeTransfer } from "../../transfer/fake.js";
import { giveUp, nextDeadline, reduce } from "../../transfer/parties.js";
import type { PrefillManager } from "../../transfer/prefill-manager.js";
import { KVSender } from "../../transfer/sender.js";
import type { Rank } from "../rank.js";
import { takeById } from "../req.js";
import { Scheduler, tooLong } from "../scheduler.js";
import { chunkedAfter, type Extend, type Outlook, PrefillAdder } from "./adder.js";
import { BootstrapQueue, type Verdict } from "./bootstrap-queue.js";
import { sendKvChunk } from "./chunks.js";
import { prepareForExtend, writesOf } from "./extend.js";
import { InflightQueue } from "./inflight-queue.js";
import type { StageLink } from "./pipeline.js";
import { PrefillReq } from "./prefill-req.js";
import { WaitingQueue } from "./waiting-queue.js";

type Batch = readonly Extend<PrefillReq>[];

const NO_BATCH: Batch = [];
const NONE: readonly PrefillReq[] = [];
const NOTHING_RUNNING: Outlook = { running: [], newTokenRatio: 1 };
const GRAMMAR_FAILED = failureOf(
  "invalid",
  "process_batch_result_disagg_prefill",
  "Grammar accept_token failed",
);

/** SGLang's `event_loop_normal_disagg_prefill`, and its overlap and pipeline variants. */
export class PrefillScheduler extends Scheduler {
  readonly bootstrap: BootstrapQueue;
  readonly waiting = new WaitingQueue();
  readonly inflight: InflightQueue;
  private chunked: PrefillReq | undefined;
  /** The chunked request was left out of the last batch for lack of SWA pages. */
  private parked = false;
  private lastBatch = NO_BATCH;
  /** Batches launched and not handled yet, oldest first: one per pass, empty ones too. */
  private readonly results: Batch[] = [];
  private added = 0;

  constructor(
    rank: Rank,
    private readonly managers: readonly PrefillManager[],
    private readonly link?: StageLink,
  ) {
    super(rank);
    this.bootstrap = new BootstrapQueue(rank);
    this.inflight = new InflightQueue(rank);
  }

  launch(): boolean {
    const { link } = this;
    const inputs = link?.received?.inputs ?? this.takeInbox();
    this.processInputs(inputs);
    if (!link) {
      this.bootstrap.pop(this.waiting);
      for (const req of this.failedSinceBootstrap()) this.drop(req);
      return this.launchBatch();
    }
    const { ready, failed } = this.bootstrap.vote();
    const votes = { ready, failed: [...failed, ...this.failedSinceBootstrap().map(({ id }) => id)] };
    const transferred = this.inflight.vote();
    const launched = this.launchBatch();
    const batch = this.lastBatch
      .map(({ req, extendLen }) => `${extendLen} tokens of request ${req.id}`)
      .join(", ");
    const upstream = link.received?.batch ?? batch;
    if (link.received && (launched || upstream !== "")) {
      const decisions = [upstream, batch].map((text) => `runs ${text || "nothing"}`);
      this.rank.agree(this.lastBatch[0]?.req.id ?? NO_REQUEST, "event_loop_pp_disagg_prefill", decisions);
    }
    link.send({ inputs, votes, transferred, batch });
    return launched;
  }

  finish(): void {
    const round = this.link?.receivedRound;
    if (round) this.link?.sendRound({ verdict: this.apply(round.verdict), release: round.release });
    const batch = this.results.length > this.passesBehind ? this.results.shift() : undefined;
    if (batch?.length) this.processResult(batch);
    else if (!this.computing && this.inflight.entries.length === 0) this.checkIdle();
    if (this.lastBatch.length === 0) this.answerDroppedProbe();
    this.inflight.process(round?.release);
    this.rank.current = NO_REQUEST;
  }

  override afterForward(): (() => void) | undefined {
    return this.lastBatch.length > 0 ? writesOf(this.rank, this.lastBatch) : undefined;
  }

  override nextDeadlineUs(afterUs: number): number {
    let soonestUs = Math.min(this.bootstrap.nextDeadlineUs(afterUs), this.waiting.nextDeadlineUs(afterUs));
    for (const req of this.inflight.entries) soonestUs = nextDeadline(req.senders, afterUs, soonestUs);
    return this.chunked ? nextDeadline(this.chunked.senders, afterUs, soonestUs) : soonestUs;
  }

  override get heldBack(): number[] {
    return this.inflight.entries.filter(({ answered }) => answered).map(({ id }) => id);
  }

  get liveLengths(): number[] {
    return [...this.bootstrap.entries.values(), ...this.waiting.entries, ...this.inflight.entries].map(
      ({ seqLen }) => seqLen,
    );
  }

  override get tableEntries(): number {
    return this.managers.reduce((sum, { rooms }) => sum + rooms.entries.size, 0);
  }

  protected get busy(): boolean {
    return this.lastBatch.length > 0 || this.computing || this.waiting.entries.length > 0;
  }

  protected add(request: Request): void {
    const { config, behaviour, kernel } = this.rank;
    const req = new PrefillReq(request, kernel.nowUs);
    req.order = this.added++;
    const swaLimit = behaviour.prefillLimitCountsSwa && config.swaTokens > 0 ? config.swaTokens : Infinity;
    const failure = this.validate(
      req,
      Math.min(config.maxTotalNumTokens, swaLimit),
      behaviour.prefillRefusesLongPrompt,
    );
    if (failure && !behaviour.prefillRefusesLongPrompt) return this.rank.answer(req, failure);
    const stir = (): void => {
      this.bootstrap.stir(req);
      this.waiting.stir(req);
    };
    req.senders = req.isFake
      ? [new FakeTransfer()]
      : this.managers.map((manager) => new KVSender(manager, request, stir));
    if (!failure) return this.bootstrap.add(req);
    // It gets a sender only so that decode can be told.
    giveUp(req.senders, "Prefill bootstrap", failure.where);
    for (const sender of req.senders) sender.dispose();
    this.rank.answer(req, failure);
  }

  protected abort(id: number): void {
    const { tracer, behaviour } = this.rank;
    const waiting = takeById(this.waiting.entries, id);
    if (waiting) {
      tracer.probe("abort-in-prefill-waiting");
      for (const sender of waiting.senders) sender.forget();
      this.rank.answer(waiting, ABORTED);
      return this.discard(waiting, behaviour.freesSlotOnWaitingAbort);
    }
    if (this.chunked?.id === id) {
      tracer.probe("abort-while-chunked");
      if (!behaviour.abortsChunkedRequest || !this.dropsAfterBootstrap) return;
      for (const sender of this.chunked.senders) sender.abort(ABORTED);
      return this.drop(this.chunked);
    }
    // A request in its final forward pass is in no queue. It gets a flag that nothing reads.
    const bootstrapping = this.bootstrap.entries.get(id);
    const req = bootstrapping ?? this.inflight.entries.find((entry) => entry.id === id);
    if (!req || req.answered) return;
    tracer.probe(bootstrapping ? "abort-in-bootstrap" : "abort-in-flight");
    for (const sender of req.senders) sender.abort(ABORTED);
    this.bootstrap.stir(req);
  }

  private get passesBehind(): number {
    const { overlap, ppSize } = this.rank.config;
    return overlap ? 1 : ppSize - 1;
  }

  private get dropsAfterBootstrap(): boolean {
    return !this.link || this.rank.behaviour.stagesDropAfterBootstrap;
  }

  private get computing(): boolean {
    return this.chunked !== undefined || this.results.some((batch) => batch.length > 0);
  }

  /** Those past the bootstrap queue whose senders have failed, as far as this release looks. */
  private failedSinceBootstrap(): readonly PrefillReq[] {
    const { pollsWaitingSenders, pollsChunkedSender, prefillHoldsPages } = this.rank.behaviour;
    // A pipeline stage moves requests on by the others' word, and so may hold some that have failed already.
    const hasNews = this.waiting.takeNews(this.rank.kernel.nowUs) || this.link !== undefined;
    const polls = hasNews && pollsWaitingSenders && this.dropsAfterBootstrap;
    let failed = polls ? this.withFailed(NONE, this.waiting.entries) : NONE;
    if (pollsChunkedSender && this.chunked) failed = this.withFailed(failed, [this.chunked]);
    // Stages release together, once all have drained, but should not keep the caller waiting that long.
    return prefillHoldsPages && this.link ? this.withFailed(failed, this.inflight.entries) : failed;
  }

  private withFailed(failed: readonly PrefillReq[], polled: readonly PrefillReq[]): readonly PrefillReq[] {
    for (const req of polled) {
      this.rank.current = req.id;
      if (!req.answered && reduce(req.senders) === KVPoll.Failed) failed = [...failed, req];
    }
    return failed;
  }

  private apply(verdict: Verdict): Verdict {
    const dropped = [
      ...this.waiting.entries,
      ...(this.chunked ? [this.chunked] : []),
      ...this.inflight.entries,
    ].filter((req) => verdict.failed.includes(req.id) && !req.answered);
    for (const req of dropped) this.drop(req);
    const acted = this.bootstrap.pop(this.waiting, verdict) ?? verdict;
    return { ready: acted.ready, failed: [...acted.failed, ...dropped.map(({ id }) => id)] };
  }

  /** Gives up on a request that has left the bootstrap queue. */
  private drop(req: PrefillReq): void {
    if (takeById(this.waiting.entries, req.id)) {
      this.rank.answer(req, giveUp(req.senders, "Prefill bootstrap", "resolve_waiting_queue_bootstrap"));
      return this.discard(req, true);
    }
    if (req === this.chunked) this.chunked = undefined;
    this.inflight.fail(req);
  }

  private discard(req: PrefillReq, freesSlot: boolean): void {
    if (freesSlot) this.rank.memory.metadata.free(req.metadataSlot);
    for (const sender of req.senders) sender.dispose();
  }

  private launchBatch(): boolean {
    const { rank, chunked } = this;
    const forgotten = this.parked && !rank.behaviour.parkedChunkKeepsLength;
    this.parked = false;
    if (chunked && forgotten && chunked.row.length < chunked.prompt.length) {
      rank.changes++;
      rank.memory.readPastRow(chunked, chunked.prompt.length);
    }
    if (chunked && (forgotten || this.lastBatch.length > 0)) {
      // `process_prefill_chunk`. With overlap the chunk is still being computed, and leaves with its result.
      rank.current = chunked.id;
      rank.memory.cacheUnfinished(chunked);
      if (!rank.config.overlap) sendKvChunk(rank, chunked, chunked.row.length, false);
    }
    const batch = chunked || this.waiting.entries.length > 0 ? this.formBatch() : NO_BATCH;
    const forwardInFlight = rank.config.overlap && this.lastBatch.length > 0;
    this.lastBatch = batch;
    this.results.push(batch);
    if (batch.length === 0) return false;
    this.chunked = chunkedAfter(batch, chunked);
    prepareForExtend(rank, batch, this.load);
    this.sendCachedPrefixes(batch, forwardInFlight);
    return true;
  }

  private sendCachedPrefixes(batch: Batch, forwardInFlight: boolean): void {
    const { behaviour, config } = this.rank;
    const waits = forwardInFlight && (behaviour.earlySendWaitsForForward || config.waitsForBatchInFlight);
    if (!behaviour.sendsCachedPrefixEarly || waits) return;
    for (const { req, prefixLen } of batch)
      if (req.extendBatches === 1 && prefixLen > 0) sendKvChunk(this.rank, req, prefixLen, false);
  }

  /** `_get_new_batch_prefill_raw`. */
  private formBatch(): Batch {
    const { rank, chunked } = this;
    const waiting = this.waiting.entries;
    const { config, behaviour, memory } = rank;
    // Only a pipeline counts free slots at this point.
    if (chunked && this.link && memory.freeRequestSlots === 0 && !behaviour.chunkNeedsNoSlot) return NO_BATCH;
    const adder = new PrefillAdder<PrefillReq>(rank, NOTHING_RUNNING);
    if (chunked) adder.addChunked(chunked);
    // The chunked request counts against the free slots although it has its own.
    const limit = Math.min(
      Math.max(1, Math.floor(config.maxRunningRequests / config.ppSize)),
      memory.freeRequestSlots,
    );
    this.parked = chunked !== undefined && adder.batch.length === 0;
    if (!this.parked) adder.addFrom(waiting, limit);
    if (adder.batch.length === 0) this.refuseIfHopeless(chunked ?? waiting[0]);
    return adder.batch;
  }

  /** With nothing else holding memory, waiting cannot help. */
  private refuseIfHopeless(req: PrefillReq): void {
    const { behaviour, memory } = this.rank;
    const othersHold = this.inflight.entries.length > 0 || this.results.some((batch) => batch.length > 0);
    if (!behaviour.refusesUnschedulable || othersHold) return;
    const failure = tooLong(req.prompt.length, memory.reclaimableTokens);
    for (const sender of req.senders) sender.markFailed(failure);
    this.drop(req);
  }

  /** `process_batch_result_disagg_prefill`. */
  private processResult(batch: Batch): void {
    const { rank } = this;
    rank.changes++;
    rank.output.progress();
    for (const { req, prefixLen, extendLen, isFinal } of batch) {
      if (req.answered) continue;
      rank.current = req.id;
      if (!isFinal) {
        if (rank.config.overlap) sendKvChunk(rank, req, prefixLen + extendLen, false);
        continue;
      }
      req.outputLen = 1;
      rank.memory.cacheUnfinished(req);
      this.inflight.add(req);
      sendKvChunk(rank, req, req.prompt.length, true);
      if (req.request.grammarError) {
        req.toFinish = GRAMMAR_FAILED;
        if (!rank.behaviour.grammarReleasesOnce) rank.memory.release(req, true);
      }
    }
  }
}
