import { type Failure, KVPoll } from "../../events/facts.js";
import { assert } from "../../kernel/errors.js";
import { timeoutOf } from "../../transfer/failures.js";
import { giveUp, reduce } from "../../transfer/parties.js";
import type { Rank } from "../rank.js";
import { removeAt } from "../req.js";
import { tooLong } from "../scheduler.js";
import { stateIndices } from "../state-indices.js";
import { Budget, pagesSuffice } from "./budget.js";
import type { DecodeQueues, DecodeReq } from "./queues.js";

/** SGLang's `DecodePreallocQueue`: requests that wait for their handshake and then for memory. */
export class PreallocQueue {
  /** Entries that have not been seen to finish their handshake. */
  private handshaking = 0;
  private aborted = false;
  /** Something has happened to an entry since its handshake. */
  stirred = false;
  /** The request that last waited for memory may be admitted just because the running ones grow. */
  mayYieldToSteps = false;

  constructor(
    private readonly rank: Rank,
    private readonly queues: DecodeQueues,
  ) {}

  add(req: DecodeReq): void {
    this.queues.prealloc.push(req);
    this.queues.longestLen = Math.max(this.queues.longestLen, req.inputLen + req.maxNewTokens);
    this.handshaking++;
    this.rank.move(req, "prealloc");
  }

  abort(req: DecodeReq, failure: Failure): void {
    for (const receiver of req.receivers) receiver.abort(failure);
    this.aborted = this.stirred = true;
  }

  /** When the oldest entry has waited too long, if there is a limit. */
  get deadlineUs(): number {
    const { behaviour, config } = this.rank;
    const oldest = this.queues.prealloc.at(0);
    return oldest && behaviour.decodeQueuesTimeOut ? oldest.sinceUs + config.waitingTimeoutUs : Infinity;
  }

  /** `_update_handshake_waiters`, and the removal of those that it finds failed. */
  pollHandshakes(): void {
    const { rank, queues } = this;
    const { nowUs } = rank.kernel;
    while (this.deadlineUs <= nowUs) {
      const [req] = queues.prealloc;
      this.refuse(0, timeoutOf(req.request.room, nowUs - req.sinceUs, "Bootstrapping", "pop_preallocated"));
    }
    // With every handshake done, upstream does not poll, and polling is the only way to notice an abort.
    if (this.handshaking === 0 && !(this.aborted && rank.behaviour.preallocSeesAbort)) return;
    const first = this.stirred ? 0 : this.firstHandshaking();
    this.aborted = this.stirred = false;
    for (let i = first; i < queues.prealloc.length; i++) {
      const req = queues.prealloc[i];
      rank.current = req.id;
      const poll = reduce(req.receivers);
      if (poll === KVPoll.Failed) this.refuse(i--, undefined);
      else if (poll === KVPoll.WaitingForInput && !req.waitingForInput) {
        req.waitingForInput = true;
        this.handshaking--;
        rank.changes++;
      }
    }
  }

  /** Looks from the back, where they nearly always are. */
  private firstHandshaking(): number {
    const { prealloc } = this.queues;
    let i = prealloc.length;
    for (let left = this.handshaking; left > 0;) if (!prealloc[--i].waitingForInput) left--;
    return i;
  }

  /** The rest of `pop_preallocated`. The first request that does not fit stops the scan. */
  admit(): void {
    const { rank, queues } = this;
    const { memory, behaviour, tracer } = rank;
    if (queues.prealloc.length === this.handshaking) return;
    this.mayYieldToSteps = false;
    let budget: Budget | undefined;
    const admitted: DecodeReq[] = [];
    for (let i = 0; i < queues.prealloc.length; i++) {
      const req = queues.prealloc[i];
      if (!req.waitingForInput) continue;
      if (!hasSlots(rank) || memory.metadata.available === 0) {
        tracer.probe("prealloc-waits-for-slots");
        break;
      }
      budget ??= new Budget(rank, queues, "admit");
      const alone = behaviour.admitsAloneWithoutReserve && queues.idle && admitted.length === 0;
      if (alone && !pagesSuffice(rank, req.prompt.length)) {
        this.refuse(i--, tooLong(req.prompt.length, memory.availableTokens));
        continue;
      }
      if (!alone && !(budget.covers(req) && pagesSuffice(rank, req.prompt.length, true))) {
        tracer.probe("prealloc-waits-for-memory");
        rank.waitsForMemory = true;
        this.mayYieldToSteps = budget.leansOnRetraction(req);
        break;
      }
      removeAt(queues.prealloc, i--);
      this.preallocate(req);
      budget.charge(req);
      admitted.push(req);
    }
    for (const req of admitted) queues.transfer.push(req);
    queues.transferStirred ||= admitted.length > 0;
  }

  private preallocate(req: DecodeReq): void {
    const { rank } = this;
    const { config, memory, tracer, kernel } = rank;
    rank.current = req.id;
    rank.waitsForMemory = false;
    memory.preAlloc(req, req.prompt.length);
    const state = stateIndices(config, memory, req, req.prompt.length);
    const slot = memory.metadata.alloc(req.id);
    assert(slot !== undefined, "a metadata slot was free");
    req.metadataSlot = slot;
    req.stirred = true;
    req.sinceUs = kernel.nowUs;
    const pages = req.row.toPages(config.pageSize);
    if (tracer.detailed)
      tracer.emit("announced", req.id, { at: rank.place, pages: pages.runs, state: state?.runs });
    for (const receiver of req.receivers) receiver.sendMetadata(pages, slot, state);
    rank.move(req, "transfer");
  }

  /** Removes an entry that has failed, or that fails now for `reason`. */
  refuse(index: number, reason: Failure | undefined): void {
    const req = removeAt(this.queues.prealloc, index);
    if (!req.waitingForInput) this.handshaking--;
    this.mayYieldToSteps = false;
    if (reason) for (const receiver of req.receivers) receiver.abort(reason);
    const failure = giveUp(req.receivers, "Decode handshake", "pop_preallocated");
    this.rank.answer(req, reason ?? failure);
  }
}

/** Upstream asks only about request slots, though a hybrid model's request needs a state slot too. */
export function hasSlots({ memory, behaviour }: Rank): boolean {
  return memory.freeRequestSlots > 0 && (memory.freeMambaSlots > 0 || !behaviour.admissionChecksMambaSlots);
}
