import type { PoolName } from "../kernel/pages.js";

/** The holder id of what the prefix tree takes or gives up on its own account. */
export const TREE = -1;

/** Told of every index that leaves or re-enters a pool, in pages or slots. It may keep the arrays. */
export interface PoolWatcher {
  /** Flat triples: holder id, first, count. One call per allocator call. */
  taken(pool: PoolName, grants: readonly number[]): void;
  /** Flat pairs: first, count. Reported when the free is asked for, even if a free group defers it. */
  returned(pool: PoolName, runs: readonly number[], holderId: number): void;
}
