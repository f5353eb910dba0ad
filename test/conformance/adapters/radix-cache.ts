import { promptOf } from "../../../src/kernel/prompt.js";
import { createPool } from "../../../src/memory/allocator/create-pool.js";
import { RadixCache } from "../../../src/memory/cache/radix-cache.js";
import type { TreeNode } from "../../../src/memory/cache/tree-node.js";
import { KvHolder } from "../../../src/memory/kv-holder.js";
import type { Adapter } from "../adapter.js";
import { listsOf, RECORDED } from "../memory-steps.js";

export const adapter: Adapter = ({ size, page_size, need_sort }) => {
  const allocator = createPool({ pool: "full", sizeTokens: size, pageSize: page_size, needSort: need_sort });
  const cache = new RadixCache(allocator, RECORDED);
  const locks = new Map<number, KvHolder>();
  const requests = new Map<number, KvHolder>();

  // The vectors list freed slots, where a watcher is told only of pages.
  let freed: number[][] = [];
  allocator.announceFree = (slots) => void freed.push(slots.toArray());

  function match(tokens: number[], limit: number): KvHolder {
    const req = new KvHolder(0, promptOf(tokens.map((token) => [token, 1])));
    cache.matchPrefix(req, limit);
    return req;
  }

  function apply(op: string, args: any): object {
    const req = requests.get(args.id)!;
    switch (op) {
      case "match":
        return { slots: match(args.tokens, args.tokens.length).row.toArray() };
      case "lock":
      case "begin": {
        const matched = match(args.tokens, args.tokens.length - (op === "begin" ? 1 : 0));
        cache.lock(matched);
        (op === "begin" ? requests : locks).set(args.id, matched);
        return { slots: matched.row.toArray() };
      }
      case "unlock":
        cache.unlock(locks.get(args.id)!);
        return {};
      case "extend": {
        const held = req.row.length;
        return { out: cache.allocExtend([req], [args.n]) ? req.row.slice(held).toArray() : null, freed };
      }
      case "cache_unfinished":
        cache.cacheUnfinished(req);
        return { slots: req.row.toArray(), freed };
      case "cache_finished":
        cache.cacheFinished(req, args.insert);
        return { freed };
      case "evict":
        return { evicted: cache.evict(args.n).tokens, freed };
      default:
        throw new Error(`unknown op "${op}"`);
    }
  }

  return (op, args) => {
    if (op === "state") return { tree: describeChildren(cache.tree.root), ...listsOf(allocator) };
    freed = [];
    return {
      ...apply(op, args),
      available: allocator.availableTokens,
      evictable: cache.full.evictableSize,
      protected: cache.full.protectedSize,
    };
  };
};

function describeChildren(parent: TreeNode): object[] {
  return [...(parent.children?.values() ?? [])]
    .map((node) => ({
      tokens: tokensOf(node),
      slots: node.slots.toArray(),
      locks: node.full.locks,
      children: describeChildren(node),
    }))
    .sort((a, b) => a.tokens.map((token, i) => token - b.tokens[i]).find((gap) => gap !== 0) ?? 0);
}

function tokensOf({ prompt: { runs }, start, end }: TreeNode): number[] {
  return runs
    .flatMap((token, i) => (i % 2 === 0 ? Array<number>(runs[i + 1]).fill(token) : []))
    .slice(start, end);
}
