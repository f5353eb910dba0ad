import { NO_REQUEST } from "../../events/events.js";
import type { Request } from "../../network/request.js";
import type { DecodeManager } from "../../transfer/decode-manager.js";
import { FakeTransfer } from "../../transfer/fake.js";
import { PendingReceivers } from "../../transfer/pending.js";
import { KVReceiver } from "../../transfer/receiver.js";
import { ABORTED } from "../../transfer/rooms.js";
import type { Rank } from "../rank.js";
import { takeById } from "../req.js";
import { Scheduler } from "../scheduler.js";
import { hasSwaBudget } from "./budget.js";
import { PreallocQueue } from "./prealloc-queue.js";
import { DecodeQueues, DecodeReq } from "./queues.js";
import { Retraction } from "./retraction.js";
import { RunningBatch } from "./running-batch.js";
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
    this.transfer = new TransferQueue(rank, this.queues);
    this.retraction = new Retraction(rank, this.queues);
    this.running = new RunningBatch(rank, this.queues);
    this.pending = managers.map((manager) => new PendingReceivers(manager));
  }

  launch(): boolean {
    const { queues } = this;
    if (this.inbox.length > 0) this.processInputs(this.takeInbox());
    this.processDecodeQueue();
    this.running.merge();
    this.rank.current = NO_REQUEST;
    if (queues.running.length > 0) this.retraction.makeRoom();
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

  afterForward(): (() => void) | undefined {
    return this.lastBatch.length > 0 ? this.running.afterStep() : undefined;
  }

  skip(passes: number): void {
    if (this.polls) this.pollingCount = (this.pollingCount + passes) % this.rank.config.pollingInterval;
  }

  nextDeadlineUs(afterUs: number): number {
    const deadlines = [this.prealloc, this.retraction, ...this.pending].map(({ deadlineUs }) => deadlineUs);
    return Math.min(this.transfer.nextDeadlineUs(afterUs), ...deadlines.filter((timeUs) => timeUs > afterUs));
  }

  get heldBack(): number[] {
    return this.queues.draining.map(({ id }) => id);
  }

  get liveLengths(): number[] {
    const { prealloc, transfer, waiting, running, retracted } = this.queues;
    return [...prealloc, ...transfer, ...waiting, ...running, ...retracted].map(({ seqLen }) => seqLen);
  }

  get tableEntries(): number {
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
      const receivers = this.managers.map((manager) => new KVReceiver(manager, request, host));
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

  /** While any request is retracted, upstream polls neither of its other queues. */
  private get polls(): boolean {
    return this.queues.retracted.length === 0 || this.rank.behaviour.pollsWhileRetracted;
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
