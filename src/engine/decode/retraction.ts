import { SglangError } from "../../kernel/errors.js";
import { ceilToPage } from "../../kernel/pages.js";
import { timeoutOf } from "../../transfer/failures.js";
import type { Rank } from "../rank.js";
import { tooLong } from "../scheduler.js";
import { Budget, heldTokens, pagesSuffice } from "./budget.js";
import { tokensToDraft } from "./drafts.js";
import { hasSlots } from "./prealloc-queue.js";
import type { DecodeQueues, DecodeReq } from "./queues.js";
import { promptRows } from "./reads.js";
import type { Retractor } from "./shortage.js";

/** Moves running requests to host memory when the next step does not fit, and brings them back. */
export class Retraction implements Retractor {
  constructor(
    private readonly rank: Rank,
    private readonly queues: DecodeQueues,
  ) {}

  get deadlineUs(): number {
    const { behaviour, config } = this.rank;
    const oldest = this.queues.retracted.at(0);
    // Behind requests that are running, its turn will come.
    const stuck = oldest && behaviour.decodeQueuesTimeOut && this.queues.running.length === 0;
    return stuck ? oldest.sinceUs + config.waitingTimeoutUs : Infinity;
  }

  /** `resume_retracted_reqs`. */
  resume(): void {
    const { rank, queues } = this;
    const { behaviour, kernel } = rank;
    const budget = new Budget(rank, queues, "resume");
    while (queues.retracted.length > 0 && hasSlots(rank)) {
      const [req] = queues.retracted;
      const alone = behaviour.resumesAloneWithoutReserve && queues.idle;
      const fits = req.needsNextPage ? this.canAdvance(req) : pagesSuffice(rank, heldTokens(req), !alone);
      if (!fits && alone) {
        rank.answer(queues.retracted.shift() as DecodeReq, tooLong(req.seqLen, rank.memory.availableTokens));
        continue;
      }
      if (!fits || !(alone || budget.covers(req))) break;
      queues.retracted.shift();
      this.reload(req);
      budget.charge(req);
      queues.waiting.push(req);
      rank.move(req, "waiting");
    }
    while (this.deadlineUs <= kernel.nowUs) {
      const req = queues.retracted.shift() as DecodeReq;
      rank.answer(
        req,
        timeoutOf(req.request.room, kernel.nowUs - req.sinceUs, "Success", "resume_retracted_reqs"),
      );
    }
  }

  /** Whether resuming would get it a token. With overlap, that takes the launch of a second step. */
  private canAdvance(req: DecodeReq): boolean {
    const { rank } = this;
    const { speculation, overlap } = rank.config;
    const growth = speculation ? tokensToDraft(rank, speculation) : overlap ? 2 : 1;
    return pagesSuffice(rank, heldTokens(req), false, growth);
  }

  /** `offload_kv_cache`. */
  save(): void {
    const { config, behaviour } = this.rank;
    if (config.stateType !== "mamba" || behaviour.retractionSavesMamba) return;
    const detail = "had to be retracted, and a hybrid pool cannot be copied to host memory";
    throw new SglangError("other", "get_cpu_copy", "NotImplementedError", detail);
  }

  private get usesHostPool(): boolean {
    const { config, behaviour } = this.rank;
    return behaviour.retractionHostPoolBounded && !config.isMla && config.stateType !== "mamba";
  }

  private takeHostSlots(req: DecodeReq): void {
    const { pageSize, hostPoolTokens } = this.rank.config;
    const slotsOf = (held: DecodeReq): number => ceilToPage(heldTokens(held), pageSize);
    const available = this.queues.retracted.reduce((free, other) => free - slotsOf(other), hostPoolTokens);
    if (slotsOf(req) <= available) return;
    const message = `RuntimeError: Retraction host KV pool exhausted after reclaim: required_slots=${slotsOf(req)}, available_slots=${available}.`;
    throw new SglangError(
      "allocation",
      "retraction_backup",
      message,
      "had to be retracted, and the host pool was full",
    );
  }

  retract(req: DecodeReq): void {
    const { rank } = this;
    if (req.toFinish && rank.behaviour.retractionHonoursAbort) return rank.answer(req, req.toFinish);
    if (this.usesHostPool) this.takeHostSlots(req);
    req.sinceUs = rank.kernel.nowUs;
    this.queues.retracted.push(req);
    rank.move(req, "retracted");
  }

  retractLast(req: DecodeReq): void {
    const { rank, queues } = this;
    // If even an empty pool has no page for its next token, it will be refused when its turn comes.
    req.needsNextPage = true;
    if (queues.idle && !this.canAdvance(req))
      rank.answer(req, tooLong(req.seqLen, rank.memory.availableTokens));
    else this.retract(req);
  }

  private reload(req: DecodeReq): void {
    const { rank } = this;
    const { behaviour, memory, tracer } = rank;
    rank.current = req.id;
    tracer.probe("resumption");
    req.retracted = req.needsNextPage = false;
    memory.preAlloc(req, heldTokens(req));
    if (!tracer.detailed || req.isFake) return;
    const savesDraft = behaviour.retractionSavesDraft || this.usesHostPool;
    const families = rank.families.filter(
      ({ part, draft }) => (part !== "indexer" || behaviour.retractionSavesIndexer) && (!draft || savesDraft),
    );
    tracer.emit("restored", req.id, { at: rank.place, families, rows: promptRows(rank, req) });
  }
}
