import type { MemoryBehaviour } from "../../catalog/behaviour/memory.js";
import { SglangError } from "../../kernel/errors.js";
import { pageCount } from "../../kernel/pages.js";
import type { PoolWatcher } from "../pool-watcher.js";
import { Span } from "../span.js";
import { Allocator, type Sequence, totalTokens } from "./allocator.js";
import { createPool } from "./create-pool.js";
import type { PoolAllocator } from "./pool-allocator.js";
import { SwaMapping } from "./swa-mapping.js";

export interface SwaOptions {
  fullTokens: number;
  swaTokens: number;
  pageSize: number;
  needSort: boolean;
  behaviour: MemoryBehaviour;
  watcher?: PoolWatcher;
}

/** `SWATokenToKVPoolAllocator`. Rows hold full slots, and each may have an SWA slot behind it. */
export class SwaAllocator extends Allocator {
  readonly full: PoolAllocator;
  readonly swa: PoolAllocator;
  readonly mapping: SwaMapping = new SwaMapping();
  private readonly countsPages: boolean;
  private readonly tailClearsMapping: boolean;
  private readonly watched: boolean;

  constructor({ fullTokens, swaTokens, pageSize, needSort, behaviour, watcher }: SwaOptions) {
    super(pageSize);
    this.full = createPool({ pool: "full", sizeTokens: fullTokens, pageSize, needSort, watcher });
    this.swa = createPool({ pool: "swa", sizeTokens: swaTokens, pageSize, needSort, watcher });
    this.countsPages = behaviour.swaExtendCountsPages;
    this.tailClearsMapping = behaviour.swaTailClearsMapping;
    this.watched = watcher !== undefined;
  }

  get availableTokens(): number {
    return Math.min(this.full.availableTokens, this.swa.availableTokens);
  }

  allocExtend(sequences: readonly Sequence[], extendLens: readonly number[]): boolean {
    const demand =
      this.pageSize === 1 || this.countsPages
        ? this.full.pagesToExtend(sequences, extendLens) * this.pageSize
        : totalTokens(extendLens) + sequences.length * this.pageSize;
    if (demand > this.availableTokens) return false;
    this.full.prepareExtend(sequences, extendLens);
    this.swa.prepareExtend(sequences, extendLens);
    for (let i = 0; i < sequences.length; i++) this.grow(sequences[i], extendLens[i]);
    this.announceGrants();
    return true;
  }

  allocDecode(sequences: readonly Sequence[]): boolean {
    if (this.pageSize === 1 && sequences.length > this.availableTokens) return false;
    const fullFits = this.full.prepareDecode(sequences);
    const swaFits = this.swa.prepareDecode(sequences);
    if (fullFits && swaFits) {
      for (const { id, row } of sequences) {
        const { length, last } = row;
        const slot = this.full.nextSlot(length, last, id);
        this.mapping.setOne(slot, this.swa.nextSlot(length, this.mapping.get(last), id));
        row.push(slot, 1);
      }
    } else if (fullFits || swaFits) {
      // The pools are asked one after the other, and the one that had room is never rolled back.
      const pool = fullFits ? this.full : this.swa;
      for (const { id, row } of sequences) pool.nextSlot(row.length, row.last, id);
    }
    this.announceGrants();
    return fullFits && swaFits;
  }

  /** `alloc_extend_swa_tail`: fills an empty row, with SWA slots behind its last `tailTokens` only. */
  allocWithTail(sequence: Sequence, tokens: number, tailTokens: number): boolean {
    const { full, swa, pageSize } = this;
    if (pageCount(tokens, pageSize) > full.availablePages) return false;
    if (pageCount(tailTokens, pageSize) > swa.availablePages) return false;
    const tail: Sequence = { id: sequence.id, row: new Span() };
    full.allocExtend([sequence], [tokens]);
    swa.allocExtend([tail], [tailTokens]);
    this.mapping.set(sequence.row.slice(tokens - tailTokens), tail.row);
    if (this.tailClearsMapping) this.mapping.unset(sequence.row.slice(0, tokens - tailTokens));
    return true;
  }

  /** Frees the SWA slots behind these full slots. A free group does not defer it. */
  freeSwa(fullSlots: Span, holderId: number): void {
    this.swa.free(this.mapping.mapped(fullSlots), holderId);
    this.mapping.unset(fullSlots);
  }

  /** Puts the SWA slots behind `from` behind `to` instead. */
  moveSwa(from: Span, to: Span): void {
    this.mapping.set(to, this.mapping.translate(from));
    this.mapping.unset(from);
  }

  announceFree(slots: Span, holderId: number): void {
    if (!this.watched) return;
    this.full.announceFree(slots, holderId);
    const swaSlots = this.mapping.mapped(slots);
    if (swaSlots.length > 0) this.swa.announceFree(swaSlots, holderId);
  }

  reclaim(spans: readonly Span[]): void {
    this.full.reclaim(spans);
    this.swa.reclaim(spans.map((slots) => this.mapping.mapped(slots)));
    for (const slots of spans) this.mapping.unset(slots);
    for (const { pool, availablePages, sizePages } of [this.full, this.swa]) {
      if (availablePages <= sizePages) continue;
      throw new SglangError(
        "other",
        "SWATokenToKVPoolAllocator.free",
        "AssertionError",
        `left ${availablePages} pages free in a ${pool} pool of ${sizePages}`,
      );
    }
  }

  override clear(): void {
    super.clear();
    this.full.clear();
    this.swa.clear();
    this.mapping.clear();
  }

  private grow({ id, row }: Sequence, tokens: number): void {
    const fullSlots = new Span();
    const swaSlots = new Span();
    this.full.grow(fullSlots, row.length, row.last, tokens, id);
    this.swa.grow(swaSlots, row.length, this.mapping.get(row.last), tokens, id);
    this.mapping.set(fullSlots, swaSlots);
    row.append(fullSlots);
  }

  private announceGrants(): void {
    this.full.announceGrants();
    this.swa.announceGrants();
  }
}
