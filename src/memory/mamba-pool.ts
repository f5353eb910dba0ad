import { SglangError } from "../kernel/errors.js";
import type { Role } from "../scenario/scenario.js";
import { type KvHolder, NO_SLOT } from "./kv-holder.js";
import type { PoolWatcher } from "./pool-watcher.js";
import { SlotQueue } from "./slot-queue.js";

export interface MambaPoolConfig {
  role: Role;
  mambaSlots: number;
  mambaMapRows: number;
  mambaExtraBuffer: boolean;
  overlap: boolean;
}

const ALLOC = "HybridReqToTokenPool.alloc";

/** Recurrent-state slots, and the table that finds a request's slot from its request slot. */
export class MambaPool {
  readonly slots: SlotQueue;
  /** `req_index_to_mamba_index_mapping`. */
  readonly mapping: Int32Array;
  /** Checkpoint slots per request. Overlap needs a second, as one is still being read while the next is written. */
  readonly trackSlotCount: number;
  private readonly role: Role;

  constructor(config: MambaPoolConfig, watcher?: PoolWatcher) {
    this.slots = new SlotQueue({ pool: "mamba", size: config.mambaSlots, first: 1, watcher });
    this.mapping = new Int32Array(config.mambaMapRows);
    this.trackSlotCount = config.mambaExtraBuffer ? (config.overlap ? 2 : 1) : 0;
    this.role = config.role;
  }

  /** Gives each request the state slots that it lacks, then records them under its request slot. */
  assign(reqs: readonly KvHolder[]): void {
    for (const req of reqs) {
      if (req.mambaSlot === NO_SLOT) req.mambaSlot = this.takeStateSlot(req, reqs.length);
      if (this.trackSlotCount > 0) req.trackSlots ??= this.takeTrackSlots(req);
    }
    for (const req of reqs) this.mapping[this.rowOf(req, ALLOC)] = req.mambaSlot;
  }

  indexOf(req: KvHolder): number {
    return this.mapping[this.rowOf(req, "HybridReqToTokenPool.get_mamba_indices")];
  }

  /** Returns a request's state slot and checkpoint slots, except `kept`, which the tree has adopted. */
  free(req: KvHolder, kept: number = NO_SLOT): void {
    if (req.mambaSlot === NO_SLOT) {
      throw new SglangError(
        "other",
        "HybridReqToTokenPool.free_mamba_cache",
        "AssertionError: double free? mamba_index is None",
        "was freed while it held no Mamba slot",
      );
    }
    for (const slot of [req.mambaSlot, ...(req.trackSlots ?? [])]) {
      if (slot !== kept) this.slots.free(slot, req.id);
    }
    req.mambaSlot = NO_SLOT;
    req.trackSlots = undefined;
    req.nextTrackIndex = 0;
  }

  clear(): void {
    this.slots.clear();
    if (this.role !== "decode") this.mapping.fill(0);
  }

  private rowOf({ requestSlot }: KvHolder, where: string): number {
    if (this.mapping.at(requestSlot) !== undefined) return requestSlot;
    throw new SglangError(
      "index",
      where,
      "CUDA error: device-side assert triggered (index out of bounds)",
      `got request slot ${requestSlot}, but the request-to-Mamba map has ${this.mapping.length} rows`,
    );
  }

  private takeStateSlot(req: KvHolder, batchSize: number): number {
    const slot = this.slots.alloc(req.id);
    if (slot !== undefined) return slot;
    throw new SglangError(
      "allocation",
      ALLOC,
      "AssertionError: Not enough space for mamba cache, try to increase --mamba-full-memory-ratio or " +
        `--max-mamba-cache-size. mid=None, self.mamba_pool.size=${this.slots.size}, ` +
        `self.mamba_pool.available_size()=0, len(reqs)=${batchSize}`,
      `needed a Mamba slot, but all ${this.slots.size} were taken`,
    );
  }

  private takeTrackSlots(req: KvHolder): number[] {
    const { slots, trackSlotCount } = this;
    if (slots.available < trackSlotCount) {
      throw new SglangError(
        "allocation",
        ALLOC,
        "AssertionError: Not enough space for mamba ping pong idx, try to increase --mamba-full-memory-ratio.",
        `needed ${trackSlotCount} more Mamba slots for checkpoints, but ${slots.available} of ${slots.size} were free`,
      );
    }
    return Array.from({ length: trackSlotCount }, () => slots.alloc(req.id) ?? NO_SLOT);
  }
}
