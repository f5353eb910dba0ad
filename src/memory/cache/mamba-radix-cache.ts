import type { MemoryBehaviour } from "../../catalog/behaviour/memory.js";
import { SglangError } from "../../kernel/errors.js";
import { floorToPage } from "../../kernel/pages.js";
import type { Allocator } from "../allocator/allocator.js";
import { type KvHolder, NO_SLOT } from "../kv-holder.js";
import type { MambaPool } from "../mamba-pool.js";
import { TREE } from "../pool-watcher.js";
import { TreeCache } from "./tree-cache.js";
import type { TreeNode } from "./tree-node.js";

/** The linear-attention kernels expose their state only at multiples of this many tokens. */
const FLA_CHUNK_TOKENS = 64;
/** State slots that a batch tries to have free for each of its requests. */
const SLOTS_PER_REQUEST = 3;

/**
 * SGLang's `MambaRadixCache`. A request can resume only where a node has a saved state. Under `no_buffer`
 * that is a copy of the request's state after a chunk; under `extra_buffer`, a checkpoint from within it.
 */
export class MambaRadixCache extends TreeCache {
  private readonly extraBuffer: boolean;
  private readonly checkpointTokens: number;

  constructor(
    allocator: Allocator,
    behaviour: MemoryBehaviour,
    private readonly mamba: MambaPool,
  ) {
    super(allocator, behaviour, "mamba");
    this.extraBuffer = mamba.trackSlotCount > 0;
    this.checkpointTokens = Math.max(FLA_CHUNK_TOKENS, allocator.pageSize);
  }

  /** A hit also takes a slot for the request's own copy of the saved state. */
  override matchPrefix(req: KvHolder, limit: number): void {
    super.matchPrefix(req, limit);
    if (req.protectedLen === 0 || req.mambaSlot !== NO_SLOT) return;
    this.lock(req);
    req.mambaSlot = this.takeSlot(req.id, "MambaRadixCache.match_prefix");
    this.unlock(req);
  }

  override lock(req: KvHolder): void {
    super.lock(req);
    const { state } = this.lastNodeOf(req);
    if (state.listed) this.tree.stateLru.lock(state);
  }

  override unlock(req: KvHolder): void {
    super.unlock(req);
    const { state } = this.lastNodeOf(req);
    if (state.listed) this.tree.stateLru.unlock(state);
  }

  /** The eviction in `alloc_req_slots`. */
  makeRoomForStates(batchSize: number): void {
    this.evictStates(batchSize * SLOTS_PER_REQUEST - this.mamba.slots.available);
  }

  override allocExtend(reqs: readonly KvHolder[], extendLens: readonly number[]): boolean {
    if (this.extraBuffer) reqs.forEach((req, i) => this.planCheckpoint(req, extendLens[i]));
    return super.allocExtend(reqs, extendLens);
  }

  cacheUnfinished(req: KvHolder): void {
    const where = "MambaRadixCache.cache_unfinished_req";
    const length = this.stateLength(req, where);
    if (length === 0) return;
    const fork = this.takeSlot(TREE, where);
    if (!this.insert(req, length, fork)) this.mamba.slots.free(fork, TREE);
    this.settleOn(req, this.match(req, length));
    req.trackedLen = 0;
  }

  cacheFinished(req: KvHolder, insert: boolean): void {
    const length = insert ? this.stateLength(req, "MambaRadixCache.cache_finished_req") : 0;
    this.freeOwn(req, length, req.row.length);
    // The request has no more use for its state, so the tree gets the slot itself and not a copy.
    const slot = req.trackSlots?.[this.otherTrackIndex(req)] ?? req.mambaSlot;
    const adopted = length > 0 && this.insert(req, length, slot);
    this.mamba.free(req, adopted ? slot : NO_SLOT);
    this.unlock(req);
  }

  protected match(req: KvHolder, length: number): TreeNode {
    const { tree } = this;
    let best = tree.root;
    let node = tree.root;
    for (let child; (child = tree.descend(node, req.prompt, length, false));) {
      node = child;
      if (node.state.listed) best = node;
    }
    tree.touchPath(best);
    // Only the match that admits a request sets its branching point.
    if (req.requestSlot === NO_SLOT) {
      req.branchingLen = node === best ? 0 : floorToPage(node.end, this.checkpointTokens);
    }
    return best;
  }

  protected override freeNode(node: TreeNode): void {
    super.freeNode(node);
    if (node.state.listed) this.mamba.slots.free(node.mambaSlot, TREE);
  }

  /** Inserts the first `length` tokens, and says whether the tree took `slot` as their state. */
  private insert(req: KvHolder, length: number, slot: number): boolean {
    const { tree } = this;
    let node = tree.root;
    for (let child; (child = tree.descend(node, req.prompt, length, true));) {
      node = child;
      this.freeOwn(req, node.start, node.end);
    }
    if (node.end < length) node = tree.addLeaf(node, req.prompt, length, req.row);
    else tree.fullLru.touch(node.full);
    if (node.state.listed) return false;
    node.mambaSlot = slot;
    tree.stateLru.add(node.state);
    return true;
  }

  /** The position for which the request has a state to offer, or 0. */
  private stateLength(req: KvHolder, where: string): number {
    const length = this.extraBuffer ? req.trackedLen : req.row.length;
    const aligned = this.wholePages(length);
    if (aligned === length) return length;
    throw new SglangError(
      "other",
      where,
      `AssertionError: page_aligned_len != len(kv_indices), page_aligned_len=${aligned}, len(kv_indices)=${length}`,
      `had a Mamba state at token ${length}, which is inside a page of ${this.allocator.pageSize}`,
    );
  }

  /** Picks where the coming forward pass saves its state: the branching point, else as late as it can. */
  private planCheckpoint(req: KvHolder, extendLen: number): void {
    const { checkpointTokens } = this;
    if (extendLen < checkpointTokens) return;
    const toBranch = req.branchingLen - req.row.length;
    const branches = toBranch > 0 && toBranch < extendLen && toBranch % checkpointTokens === 0;
    req.trackedLen = req.row.length + (branches ? toBranch : floorToPage(extendLen, checkpointTokens));
    req.nextTrackIndex = this.otherTrackIndex(req);
  }

  private otherTrackIndex(req: KvHolder): number {
    return this.mamba.trackSlotCount === 2 ? 1 - req.nextTrackIndex : 0;
  }

  private takeSlot(holderId: number, where: string): number {
    const { slots } = this.mamba;
    if (slots.available === 0) this.evictStates(1);
    const slot = slots.alloc(holderId);
    if (slot !== undefined) return slot;
    throw new SglangError(
      "allocation",
      where,
      "AssertionError: Can not alloc mamba cache",
      `needed a Mamba slot to copy a state into, but all ${slots.size} were held or locked`,
    );
  }

  private evictStates(count: number): void {
    if (count <= 0) return;
    const { stateLru } = this.tree;
    for (let left = count, node = stateLru.nextUnlocked(); node && left > 0; left--) {
      const next = stateLru.nextUnlocked(node.state);
      if (node.isLeaf) {
        this.evictLeaf(node);
      } else {
        this.mamba.slots.free(node.mambaSlot, TREE);
        node.mambaSlot = NO_SLOT;
        stateLru.remove(node.state);
      }
      node = next;
    }
  }
}
