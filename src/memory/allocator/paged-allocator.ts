import { Span } from "../span.js";
import { PoolAllocator } from "./pool-allocator.js";
import { RunList } from "./run-list.js";
import { sortRuns } from "./sort-runs.js";

// Scratch space for `pagesOf`.
const touched = new RunList();
const sorted = new RunList();

/** `PagedTokenToKVPoolAllocator`: freeing any slot of a page frees the page. */
export class PagedAllocator extends PoolAllocator {
  announceFree(slots: Span, holderId: number): void {
    this.watcher?.returned(this.pool, this.pagesOf([slots]).runs, holderId);
  }

  reclaim(spans: readonly Span[]): void {
    this.freedPages.prepend(this.pagesOf(spans));
  }

  protected extendMergeThreshold(tokens: number, batchSize: number): number {
    return Math.floor(tokens / this.pageSize) + batchSize + 1;
  }

  /** The distinct pages that the slots lie in, ascending. */
  private pagesOf(spans: readonly Span[]): Span {
    touched.clear();
    for (const { runs } of spans) {
      for (let i = 0; i < runs.length; i += 2) {
        const first = Math.floor(runs[i] / this.pageSize);
        touched.push(first, Math.floor((runs[i] + runs[i + 1] - 1) / this.pageSize) - first + 1);
      }
    }
    sortRuns([touched], sorted, this.sizePages);
    const pages = new Span();
    while (sorted.length > 0) {
      const first = sorted.front;
      const count = sorted.takeRun(sorted.length);
      // A repeated page comes back as runs of one.
      if (first !== pages.last) pages.push(first, count);
    }
    return pages;
  }
}
