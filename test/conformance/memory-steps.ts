import { promptOf } from "../../src/kernel/prompt.js";
import type { Allocator, Sequence } from "../../src/memory/allocator/allocator.js";
import type { PoolAllocator } from "../../src/memory/allocator/pool-allocator.js";
import { KvHolder } from "../../src/memory/kv-holder.js";
import type { RequestPool } from "../../src/memory/request-pool.js";
import { Span } from "../../src/memory/span.js";
import { recorded } from "./recorded.js";

export const RECORDED = recorded("nixl").memory;

/** Applies a step that every allocator has. Returns the new slots, null if refused, or undefined if it takes none. */
export function allocatorStep(allocator: Allocator, op: string, args: any): number[] | null | undefined {
  switch (op) {
    case "alloc_extend": {
      const lens = args.seq_lens.map((length: number, i: number) => length - args.prefix_lens[i]);
      return grown(args.prefix_lens, args.last_loc, (sequences) => allocator.allocExtend(sequences, lens));
    }
    case "alloc_decode": {
      const held = args.seq_lens.map((length: number) => length - 1);
      return grown(held, args.last_loc, (sequences) => allocator.allocDecode(sequences));
    }
    case "free":
      allocator.free(Span.of(args.indices), 0);
      return undefined;
    case "free_group_begin":
      allocator.beginFreeGroup();
      return undefined;
    case "free_group_end":
      allocator.endFreeGroup();
      return undefined;
    case "clear":
      allocator.clear();
      return undefined;
    default:
      throw new Error(`unknown op "${op}"`);
  }
}

/** The slots that `allocate` appends to rows of the given lengths and last slots. */
export function grown(heldLens: number[], lastSlots: number[], allocate: (sequences: Sequence[]) => boolean) {
  const sequences = heldLens.map((held, id) => ({ id, row: Span.range(lastSlots[id] + 1 - held, held) }));
  if (!allocate(sequences)) return null;
  return sequences.flatMap(({ id, row }) => row.slice(heldLens[id]).toArray());
}

export function listsOf(pool: PoolAllocator) {
  return { free: pool.freePages.toSpan().toArray(), release: pool.releasePages.toSpan().toArray() };
}

export function poolSteps(pool: PoolAllocator) {
  return (op: string, args: any) => {
    if (op === "state") return listsOf(pool);
    let out;
    if (op === "alloc") out = grown([0], [-1], ([sequence]) => pool.alloc(sequence, args.n));
    else if (op === "merge_and_sort_free") pool.mergeAndSortFree();
    else out = allocatorStep(pool, op, args);
    return { out, available: pool.availableTokens };
  };
}

export function requestPoolSteps(pool: RequestPool) {
  const { slots, mamba } = pool;
  const holders = new Map<number, KvHolder>();
  const holderOf = (id: number) =>
    holders.get(id) ?? holders.set(id, new KvHolder(id, promptOf([]))).get(id)!;
  const counts = () => ({ available: slots.available, mamba_available: mamba?.slots.available });

  return (op: string, args: any) => {
    switch (op) {
      case "alloc": {
        const reqs: KvHolder[] = args.ids.map(holderOf);
        const granted = pool.alloc(reqs);
        const each = (read: (req: KvHolder) => unknown) => (granted ? reqs.map(read) : null);
        return {
          slots: each((req) => req.requestSlot),
          mamba: mamba && each((req) => req.mambaSlot),
          track: mamba?.trackSlotCount ? each((req) => req.trackSlots) : undefined,
          ...counts(),
        };
      }
      case "free":
        mamba?.free(holderOf(args.id));
        pool.free(holderOf(args.id));
        return counts();
      case "clear":
        pool.clear();
        holders.clear();
        return counts();
      case "state":
        return {
          free_slots: slots.toArray(),
          mamba_free: mamba?.slots.toArray(),
          mapping: mamba && [...mamba.mapping],
        };
      default:
        throw new Error(`unknown op "${op}"`);
    }
  };
}
