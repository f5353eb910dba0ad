import { ceilToPage, floorToPage } from "../../kernel/pages.js";
import type { Rank } from "../rank.js";
import type { Extend, PrefillReq } from "./prefill-req.js";

/** Prefill samples one token per request. */
const NEW_TOKENS = 1;

/** SGLang's `PrefillAdder`: fills one batch under the memory, input and chunk budgets. */
export class PrefillAdder {
  readonly batch: Extend[] = [];
  /** Charged for pages, and for the tokens to be sampled. */
  private pageCharge = 0;
  private tokenCharge = 0;
  private swaCharge = 0;
  private input: number;
  private chunk: number;
  private readonly separateSwa: boolean;

  constructor(private readonly rank: Rank) {
    const { config, behaviour } = rank;
    this.input = config.maxPrefillTokens;
    this.chunk = config.chunkedPrefillSize;
    this.separateSwa = config.swaTokens > 0 && behaviour.prefillSwaBudget !== "shared";
  }

  /** `add_chunked_req`. */
  addChunked(req: PrefillReq): void {
    let tokens = Math.min(this.chunk, this.totalTokens);
    if (this.separateSwa) tokens = Math.min(tokens, this.swaTokens - this.rank.config.pageSize);
    if (tokens <= 0 && this.separateSwa) return;
    this.take(req, tokens > 0 ? tokens : this.chunk);
  }

  /** `add_one_req`, after the prefix match. Returns whether the request joined the batch. */
  add(req: PrefillReq): boolean {
    const { config, memory } = this.rank;
    if (this.batch.length >= config.prefillMaxRequests) return false;
    const extendLen = req.prompt.length - req.row.length;
    // Locking the prefix takes it out of what can be evicted.
    memory.lock(req);
    const tokens =
      req.request.ignoreEos && !config.radixCache ? this.grantIgnoringEos(extendLen) : this.grant(extendLen);
    if (tokens > 0) this.take(req, tokens);
    else memory.unlock(req);
    return tokens > 0;
  }

  /** `budget_state`. */
  get exhausted(): boolean {
    return (
      this.totalTokens <= 0 || this.input <= 0 || this.chunk <= 0 || (this.separateSwa && this.swaTokens <= 0)
    );
  }

  private get totalTokens(): number {
    const { memory } = this.rank;
    const reclaimable = this.separateSwa ? memory.fullReclaimableTokens : memory.reclaimableTokens;
    return reclaimable - this.pageCharge - this.tokenCharge;
  }

  private get swaTokens(): number {
    return this.rank.memory.swaReclaimableTokens - this.swaCharge;
  }

  /** How many tokens the request may compute now. The whole remainder must fit, not only one chunk. */
  private grant(extendLen: number): number {
    const { config, behaviour } = this.rank;
    const { pageSize } = config;
    const paged = ceilToPage(extendLen, pageSize);
    if (extendLen + NEW_TOKENS + (behaviour.admissionAddsPage ? pageSize : 0) >= this.totalTokens)
      return this.noMemory();
    let { chunk } = this;
    const swaNeed = this.swaNeed(paged);
    if (this.separateSwa && swaNeed >= this.swaTokens) {
      const { swaShrinksChunk } = behaviour;
      const shrinks =
        swaShrinksChunk === "when-short" || (swaShrinksChunk !== "never" && swaNeed >= config.swaTokens);
      const cap = floorToPage(this.swaTokens - this.swaNeed(0), pageSize);
      if (!shrinks || chunk === Infinity || cap <= 0) return this.noMemory();
      chunk = Math.min(chunk, cap);
    }
    const limited = behaviour.inputBudgetAppliesToChunks || chunk === Infinity;
    if (limited && this.batch.length > 0 && paged >= this.input) return 0;
    return paged <= chunk ? extendLen : floorToPage(chunk, pageSize);
  }

  /** `add_one_req_ignore_eos`. Each request in the batch is left room for its token and one more. */
  private grantIgnoringEos(extendLen: number): number {
    const { pageSize, swaTokens } = this.rank.config;
    const spare = this.totalTokens - ceilToPage(extendLen, pageSize);
    if (spare < 0 || (this.separateSwa && this.swaNeed(extendLen) > this.swaTokens)) return this.noMemory();
    if (swaTokens === 0 && spare + this.tokenCharge <= (NEW_TOKENS + 1) * (this.batch.length + 1))
      return this.noMemory();
    return Math.min(extendLen, this.chunk);
  }

  /** `_swa_budget_for_req`. */
  private swaNeed(extendLen: number): number {
    const { config, behaviour } = this.rank;
    const { slidingWindow, pageSize } = config;
    const tokens = Math.min(extendLen, this.chunk);
    if (behaviour.prefillSwaBudget === "window") return Math.max(tokens, slidingWindow) + pageSize;
    return Math.max(tokens - slidingWindow, 0) + Math.min(extendLen + NEW_TOKENS, slidingWindow) + pageSize;
  }

  private noMemory(): number {
    this.rank.tracer.probe("prefill-out-of-memory-waits");
    return 0;
  }

  private take(req: PrefillReq, tokens: number): void {
    const { pageSize } = this.rank.config;
    const prefixLen = req.row.length;
    const extendLen = Math.min(tokens, req.prompt.length - prefixLen);
    const isFinal = prefixLen + extendLen === req.prompt.length;
    this.batch.push({ req, prefixLen, extendLen, isFinal });
    const paged = ceilToPage(extendLen, pageSize);
    this.swaCharge += this.swaNeed(paged);
    this.pageCharge += paged + (this.rank.behaviour.admissionChargesPage ? pageSize : 0);
    this.tokenCharge += isFinal ? NEW_TOKENS : 0;
    this.input -= paged;
    this.chunk -= paged;
  }
}
