import { KVPoll } from "../../events/facts.js";
import { allDrained, giveUp, reduce } from "../../transfer/parties.js";
import type { Rank } from "../rank.js";
import type { PrefillReq } from "./prefill-req.js";

/** Requests whose last chunk has been handed over. They keep their pages, lock and slots until the transfer ends. */
export class InflightQueue {
  entries: PrefillReq[] = [];

  constructor(private readonly rank: Rank) {}

  add(req: PrefillReq): void {
    this.entries.push(req);
    this.rank.move(req, "inflight");
  }

  /** Answers a request that has failed, in this queue or not. It leaves by this queue, once its writes allow. */
  fail(req: PrefillReq): void {
    if (req.answered) return;
    this.rank.answer(req, giveUp(req.senders, "Prefill transfer", "process_disagg_prefill_inflight_queue"));
    if (!this.entries.includes(req)) this.entries.push(req);
    if (this.mayRelease(req)) return;
    this.rank.tracer.probe("prefill-holds-pages");
    this.rank.move(req, "draining");
  }

  /** `get_rids`: those that this stage could release. */
  vote(): number[] {
    const { prefillHoldsPages } = this.rank.behaviour;
    const isReleasable = (req: PrefillReq): boolean => {
      const poll = this.poll(req);
      // Until the scheduler gives up on a failed request, a chunk of it that is still queued may yet be written.
      if (poll === KVPoll.Failed && prefillHoldsPages && !req.answered) return false;
      return this.isOver(poll) && this.mayRelease(req);
    };
    return this.entries.filter(isReleasable).map(({ id }) => id);
  }

  /** `process_disagg_prefill_inflight_queue`. A pipeline stage looks only at those that all stages `agreed` on. */
  process(agreed?: readonly number[]): void {
    const { entries, rank } = this;
    let kept = 0;
    for (const req of entries) {
      const poll = !agreed || agreed.includes(req.id) ? this.poll(req) : KVPoll.Transferring;
      if (poll === KVPoll.Failed) this.fail(req);
      if (!this.isOver(poll) || !this.mayRelease(req)) {
        entries[kept++] = req;
        continue;
      }
      rank.changes++;
      // A request that was dropped part-way may have a chunk that is not computed yet.
      rank.memory.release(req, req.outputLen > 0);
      if (!req.answered) rank.answer(req, req.request.grammarError ? req.toFinish : undefined);
      rank.memory.metadata.free(req.metadataSlot);
      for (const sender of req.senders) sender.dispose();
    }
    if (kept < entries.length) entries.length = kept;
  }

  private poll(req: PrefillReq): KVPoll {
    this.rank.current = req.id;
    return req.answered ? KVPoll.Failed : reduce(req.senders);
  }

  private isOver(poll: KVPoll): boolean {
    return poll === KVPoll.Success || poll === KVPoll.Failed;
  }

  private mayRelease(req: PrefillReq): boolean {
    return !this.rank.behaviour.prefillHoldsPages || allDrained(req.senders);
  }
}
