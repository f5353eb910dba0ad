import type { Span } from "../span.js";
import type { Sequence } from "./allocator.js";
import { PoolAllocator, type PoolOptions } from "./pool-allocator.js";

/** `TokenToKVPoolAllocator`: a page is one token, and freed slots queue in the order given. */
export class TokenAllocator extends PoolAllocator {
  constructor(options: Omit<PoolOptions, "pageSize">) {
    super({ ...options, pageSize: 1 });
  }

  /** This runs once per output token, so an unwatched pool skips the page arithmetic. */
  override allocDecode(sequences: readonly Sequence[]): boolean {
    if (this.watcher) return super.allocDecode(sequences);
    if (!this.prepareDecode(sequences)) return false;
    const { freePages } = this;
    for (let i = 0; i < sequences.length;) {
      let slot = freePages.front;
      const end = i + freePages.takeRun(sequences.length - i);
      while (i < end) sequences[i++].row.push(slot++, 1);
    }
    return true;
  }

  announceFree(slots: Span, holderId: number): void {
    this.watcher?.returned(this.pool, slots.runs.slice(), holderId);
  }

  reclaim(spans: readonly Span[]): void {
    for (const slots of spans) this.freedPages.append(slots);
  }

  protected extendMergeThreshold(tokens: number): number {
    return tokens;
  }
}
