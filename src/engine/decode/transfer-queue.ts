import { type Failure, KVPoll } from "../../events/facts.js";
import type { DecodeManager } from "../../transfer/decode-manager.js";
import { failureOf, timeoutOf } from "../../transfer/failures.js";
import { allDrained, giveUp, nextDeadline, reduce } from "../../transfer/parties.js";
import type { Rank } from "../rank.js";
import { removeAt } from "../req.js";
import type { DecodeQueues, DecodeReq } from "./queues.js";

const WHERE = "_commit_transfer_to_req";
const CORRUPT = failureOf("corrupt", WHERE, "Metadata corruption detected - bootstrap_room mismatch");

/** What a rank makes of the room in its metadata slot. */
const Slot = { Empty: "keeps waiting", Ours: "takes the request", Foreign: "fails the request" } as const;
type Slot = (typeof Slot)[keyof typeof Slot];

function hasNotices(manager: DecodeManager): boolean {
  return manager.hasNotices;
}

/** SGLang's `DecodeTransferQueue`: requests that have announced their pages and wait for prefill to fill them. */
export class TransferQueue {
  constructor(
    private readonly rank: Rank,
    private readonly queues: DecodeQueues,
    private readonly managers: readonly DecodeManager[],
  ) {}

  nextDeadlineUs(afterUs: number): number {
    const { behaviour, config } = this.rank;
    let soonestUs = Infinity;
    for (const req of this.queues.transfer) {
      // Entries are in the order of their deadlines.
      const ownUs = req.sinceUs + config.waitingTimeoutUs;
      if (ownUs >= soonestUs) break;
      soonestUs = nextDeadline(req.receivers, afterUs, soonestUs);
      if (behaviour.decodeQueuesTimeOut && ownUs > afterUs) soonestUs = Math.min(soonestUs, ownUs);
    }
    return soonestUs;
  }

  /** `pop_transferred`. */
  pop(): void {
    const { rank, queues } = this;
    const { transfer } = queues;
    const lateSinceUs = rank.kernel.nowUs - rank.config.waitingTimeoutUs;
    // Any receiver's poll takes in NIXL's notifications, whichever request they are for.
    let noticed = this.managers.some(hasNotices);
    if (!queues.transferStirred && !noticed && transfer[0].sinceUs > lateSinceUs) return;
    queues.transferStirred = false;
    for (let i = 0; i < transfer.length; i++) {
      const req = transfer[i];
      if (!req.stirred && !noticed && req.sinceUs > lateSinceUs) continue;
      rank.current = req.id;
      const poll = reduce(req.receivers);
      noticed &&= this.managers.some(hasNotices);
      if (poll === KVPoll.Failed) this.fail(req, undefined);
      else if (poll !== KVPoll.Success || !this.commit(req)) {
        // A request that only lacks its metadata looks for it on every pass.
        req.stirred = poll === KVPoll.Success;
        queues.transferStirred ||= req.stirred;
        continue;
      }
      removeAt(transfer, i--);
    }
  }

  /** Frees what failed transfers held, once prefill can no longer write to it. */
  releaseDrained(): void {
    const { draining } = this.queues;
    for (let i = 0; i < draining.length; i++) {
      if (allDrained(draining[i].receivers)) this.release(draining.splice(i--, 1)[0]);
    }
  }

  /** Returns whether the request leaves the queue. */
  private commit(req: DecodeReq): boolean {
    const { rank } = this;
    const slot = req.isFake ? Slot.Ours : this.inspectSlot(req);
    if (slot === Slot.Foreign) this.fail(req, CORRUPT);
    else if (slot === Slot.Empty) {
      rank.tracer.probe("metadata-not-landed");
      const waitedUs = rank.kernel.nowUs - req.sinceUs;
      if (!rank.behaviour.decodeQueuesTimeOut || waitedUs < rank.config.waitingTimeoutUs) return false;
      this.fail(req, timeoutOf(req.request.room, waitedUs, "Transferring", WHERE));
    } else {
      if (rank.tracer.detailed && !req.isFake && !req.toFinish) {
        const rows = [
          { pool: "metadata", runs: [req.metadataSlot, 1], position: req.prompt.length - 1 },
        ] as const;
        rank.tracer.emit("read", req.id, { at: rank.place, rows });
      }
      req.outputLen = 1;
      for (const receiver of req.receivers) receiver.dispose();
      this.freeSlot(req);
      this.queues.waiting.push(req);
      rank.move(req, "waiting");
    }
    return true;
  }

  private inspectSlot(req: DecodeReq): Slot {
    const slots = req.receivers.map((receiver) => {
      const room = receiver.roomInSlot(req.metadataSlot);
      return room === undefined ? Slot.Empty : room === req.request.room ? Slot.Ours : Slot.Foreign;
    });
    // Folded into the vote, the check gives every rank the same answer.
    if (this.rank.behaviour.gatesBeforeReduce) {
      return slots.includes(Slot.Empty)
        ? Slot.Empty
        : slots.includes(Slot.Foreign)
          ? Slot.Foreign
          : Slot.Ours;
    }
    if (slots.length > 1 && slots.some((slot) => slot !== Slot.Empty)) this.rank.agree(req.id, WHERE, slots);
    return slots[0];
  }

  private fail(req: DecodeReq, reason: Failure | undefined): void {
    const { rank } = this;
    const failure = giveUp(req.receivers, "Decode transfer", "pop_transferred");
    rank.answer(req, reason ?? failure);
    if (allDrained(req.receivers)) return this.release(req);
    rank.tracer.probe("decode-holds-pages");
    this.queues.draining.push(req);
    rank.move(req, "draining");
  }

  private release(req: DecodeReq): void {
    this.rank.changes++;
    this.rank.memory.release(req, false);
    this.freeSlot(req);
  }

  private freeSlot(req: DecodeReq): void {
    if (this.rank.behaviour.clearsMetadataRoom)
      for (const receiver of req.receivers) receiver.clearSlot(req.metadataSlot);
    this.rank.memory.metadata.free(req.metadataSlot);
  }
}
