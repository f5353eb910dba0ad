import { NO_REQUEST } from "../../events/events.js";
import { NO_SLOT } from "../../memory/kv-holder.js";
import type { Request } from "../../network/request.js";
import type { DecodeManager } from "../../transfer/decode-manager.js";
import { ABORTED } from "../../transfer/failures.js";
import { FakeTransfer } from "../../transfer/fake.js";
import { PendingReceivers } from "../../transfer/pending.js";
import { KVReceiver } from "../../transfer/receiver.js";
import type { Rank } from "../rank.js";
import { takeById } from "../req.js";
import { Scheduler } from "../scheduler.js";
import { hasSwaBudget } from "./budget.js";
import { PreallocQueue } from "./prealloc-queue.js";
import { DecodeQueues, DecodeReq } from "./queues.js";
import { promptRows } from "./reads.js";
import { Retraction } from "./retraction.js";
import { RunningBatch } from "./running-batch.js";
import { retractUntilStepFits } from "./shortage.js";
import { TransferQueue } from "./transfer-queue.js";

const NO_BATCH: readonly DecodeReq[] = [];

/** SGLang's `event_loop_normal_disagg_decode`, and its overlap variant. */
export class DecodeScheduler extends Scheduler {
  readonly queues = new DecodeQueues();
  readonly prealloc: PreallocQueue;
  readonly retraction: Retraction;
  private readonly transfer: TransferQueue;
  private readonly running: RunningBatch;
  /** One per TP rank. */
  private readonly pending: PendingReceivers[];
  private readonly timed: readonly { readonly deadlineUs: number }[];
  private pollingCount = 0;
  private lastBatch = NO_BATCH;
  /** With overlap, the batch before that, whose result is due. */
  private earlierBatch = NO_BATCH;

  constructor(
    rank: Rank,
    private readonly managers: readonly DecodeManager[],
  ) {
    super(rank);
    this.prealloc = new PreallocQueue(rank, this.queues);
    this.transfer = new TransferQueue(rank, this.queues, managers);
    this.retraction = new Retraction(rank, this.queues);
    this.running = new RunningBatch(rank, this.queues);
    this.pending = managers.map((manager) => new PendingReceivers(manager));
    this.timed = [this.prealloc, this.retraction, ...this.pending];
  }

  launch(): boolean {
    const { queues } = this;
    if (this.inbox.length > 0) this.processInputs(this.takeInbox());
    this.processDecodeQueue();
    this.mergePrebuilt();
    this.running.dropEnded();
    this.rank.current = NO_REQUEST;
    if (queues.running.length > 0) retractUntilStepFits(this.rank, queues, this.retraction);
    this.earlierBatch = this.lastBatch;
    this.lastBatch = queues.running;
    if (queues.running.length === 0) return false;
    this.running.prepare(this.load);
    return true;
  }

  finish(): void {
    const { queues } = this;
    const batch = this.rank.config.overlap ? this.earlierBatch : this.lastBatch;
    if (batch.length > 0) this.running.processResult(batch);
    else if (queues.idle && queues.prealloc.length === 0) this.checkIdle();
    if (this.lastBatch.length === 0) this.answerDroppedProbe();
  }

  override afterForward(): (() => void) | undefined {
    return this.lastBatch.length > 0 ? this.running.afterStep() : undefined;
  }

  override skip(passes: number): void {
    if (this.polls) this.pollingCount = (this.pollingCount + passes) % this.rank.config.pollingInterval;
  }

  override get steadyPasses(): number {
    const { lastBatch, earlierBatch } = this;
    if (lastBatch.length + earlierBatch.length === 0) return Infinity;
    return lastBatch !== earlierBatch || this.prealloc.mayYieldToSteps ? 0 : this.running.steadySteps;
  }

  override jump(timesUs: readonly number[], passes: number): void {
    this.skip(passes);
    if (this.lastBatch.length > 0) this.running.jump(timesUs, passes);
  }

  override nextDeadlineUs(afterUs: number): number {
    let soonestUs = this.transfer.nextDeadlineUs(afterUs);
    for (const { deadlineUs } of this.timed)
      if (deadlineUs > afterUs && deadlineUs < soonestUs) soonestUs = deadlineUs;
    return soonestUs;
  }

  override get heldBack(): number[] {
    return this.queues.draining.map(({ id }) => id);
  }

  get liveLengths(): number[] {
    const { prealloc, transfer, waiting, running, retracted } = this.queues;
    return [...prealloc, ...transfer, ...waiting, ...running, ...retracted].map(({ seqLen }) => seqLen);
  }

  override get tableEntries(): number {
    return this.managers.reduce((sum, { rooms }) => sum + rooms.entries.size, 0);
  }

  protected get busy(): boolean {
    const { waiting, retracted } = this.queues;
    if (retracted.length > 0 && this.rank.behaviour.retractedCountsAsBusy) return true;
    return this.lastBatch.length > 0 || waiting.length > 0;
  }

  protected add(request: Request): void {
    const { rank } = this;
    const { config, behaviour } = rank;
    const req = new DecodeReq(request, rank.kernel.nowUs);
    const reserves = hasSwaBudget(rank) && behaviour.swaBudgetReserves;
    const swaCapacity = config.swaTokens - (reserves ? config.reservedDecodeTokens : 0);
    const overflowsSwa =
      config.swaTokens > 0 && rank.memory.preAllocSwaTokens(req.prompt.length) > swaCapacity;
    const capacity = overflowsSwa ? swaCapacity : config.maxTotalNumTokens;
    const failure = this.validate(req, capacity, behaviour.decodeRefusesLongPrompt);
    if (failure && !behaviour.decodeRefusesLongPrompt) return rank.answer(req, failure);
    const host = request.bootstrapHost;
    if (host === undefined) req.receivers = [new FakeTransfer()];
    else {
      const stir = (): void => this.stir(req);
      const receivers = this.managers.map((manager) => new KVReceiver(manager, request, host, stir));
      req.receivers = receivers;
      receivers.forEach((receiver, tpRank) => this.pending[tpRank].add(receiver));
    }
    this.prealloc.add(req);
    // It gets a receiver only so that prefill can be told.
    if (failure) this.prealloc.refuse(this.queues.prealloc.length - 1, failure);
  }

  protected abort(id: number): void {
    const { rank, queues } = this;
    const { tracer } = rank;
    const isIt = (req: DecodeReq): boolean => req.id === id && !req.answered;
    let req: DecodeReq | undefined;
    if ((req = takeById(queues.waiting, id))) {
      tracer.probe("abort-in-decode-waiting");
      rank.answer(req, ABORTED);
      rank.memory.release(req, true);
    } else if ((req = takeById(queues.retracted, id))) {
      tracer.probe("abort-while-retracted");
      rank.answer(req, ABORTED);
    } else if ((req = queues.prealloc.find(isIt))) {
      tracer.probe("abort-in-prealloc");
      this.prealloc.abort(req, ABORTED);
    } else if ((req = queues.transfer.find(isIt))) {
      tracer.probe("abort-in-transfer");
      for (const receiver of req.receivers) receiver.abort(ABORTED);
    } else if ((req = queues.running.find(isIt))) {
      tracer.probe("abort-while-running");
      req.toFinish = ABORTED;
    }
  }

  private stir(req: DecodeReq): void {
    req.stirred = true;
    if (req.metadataSlot !== NO_SLOT) this.queues.transferStirred = true;
    else if (req.waitingForInput) this.prealloc.stirred = true;
  }

  /** While any request is retracted, upstream polls neither of its other queues. */
  private get polls(): boolean {
    return this.queues.retracted.length === 0 || this.rank.behaviour.pollsWhileRetracted;
  }

  /** The prebuilt batch joins, with no forward pass or memory test. */
  private mergePrebuilt(): void {
    const { rank, queues } = this;
    // Requests that ended in the last step still take up places here.
    const places = rank.config.maxRunningRequests - queues.running.length;
    if (queues.waiting.length === 0 || places <= 0) return;
    const joining = queues.waiting.splice(0, places);
    for (const req of joining) {
      this.running.start(req);
      if (rank.tracer.detailed && !req.answered && !req.isFake)
        rank.tracer.emit("read", req.id, { at: rank.place, rows: promptRows(rank, req) });
    }
    queues.running = queues.running.concat(joining);
  }

  private processDecodeQueue(): void {
    const { queues, rank } = this;
    if (queues.draining.length > 0) this.transfer.releaseDrained();
    if (queues.retracted.length > 0) this.retraction.resume();
    if (!this.polls) return;
    this.pollingCount = (this.pollingCount + 1) % rank.config.pollingInterval;
    if (this.pollingCount !== 0) return;
    for (const pending of this.pending) if (pending.resolve()) rank.changes++;
    if (queues.prealloc.length > 0) {
      this.prealloc.pollHandshakes();
      if (queues.retracted.length === 0) this.prealloc.admit();
    }
    if (queues.transfer.length > 0) this.transfer.pop();
  }
}
