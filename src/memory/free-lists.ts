import { isPaged, type PoolName } from "../kernel/pages.js";
import { PoolAllocator } from "./allocator/pool-allocator.js";
import type { RunList } from "./allocator/run-list.js";
import type { Pools } from "./pools.js";

/** The lengths of a pool's lists, and how each begins, as flat (first, count) pairs. Slots have no release list. */
export interface FreeLists {
  readonly size: number;
  readonly free: number;
  readonly released: number;
  readonly freeRuns: readonly number[];
  readonly releasedRuns: readonly number[];
}

function frontOf({ buffer, head, tail }: RunList, mostRuns: number): number[] {
  const runs: number[] = [];
  for (let i = head; i < Math.min(tail, head + 2 * mostRuns); i++) runs.push(buffer[i]);
  return runs;
}

export function freeListsOf(pools: Pools, pool: PoolName, mostRuns: number): FreeLists | undefined {
  const { full, hybrid, requests, metadata } = pools;
  if (isPaged(pool)) {
    const pages = pool === "full" ? full : hybrid?.swa;
    if (!(pages instanceof PoolAllocator)) return undefined;
    return {
      size: pages.sizePages,
      free: pages.freePages.length,
      released: pages.releasePages.length,
      freeRuns: frontOf(pages.freePages, mostRuns),
      releasedRuns: frontOf(pages.releasePages, mostRuns),
    };
  }
  const slots = pool === "request" ? requests.slots : pool === "mamba" ? requests.mamba?.slots : metadata;
  return (
    slots && {
      size: slots.size,
      free: slots.available,
      released: 0,
      freeRuns: slots.upcoming(mostRuns),
      releasedRuns: [],
    }
  );
}
