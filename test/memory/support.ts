import { behaviourOf } from "../../src/catalog/behaviour.js";
import type { MemoryBehaviour } from "../../src/catalog/behaviour/memory.js";
import { findRelease } from "../../src/catalog/releases.js";
import { SglangError } from "../../src/kernel/errors.js";
import { promptOf } from "../../src/kernel/prompt.js";
import { KvHolder } from "../../src/memory/kv-holder.js";
import type { KvMemory, MemoryConfig } from "../../src/memory/kv-memory.js";

export interface Setup extends Partial<Omit<MemoryConfig, "behaviour">> {
  release?: string;
  memory?: Partial<MemoryBehaviour>;
}

/** A small prefill server with a radix cache, on 0.5.10.post1 unless told otherwise. */
export function configOf({ release = "0.5.10.post1", memory, ...sizes }: Setup = {}): MemoryConfig {
  const behaviour = behaviourOf(findRelease(release), "nixl");
  return {
    role: "prefill",
    pageSize: 1,
    maxTotalNumTokens: 64,
    swaTokens: 0,
    slidingWindow: 0,
    maxRunningRequests: 4,
    preAllocSize: 0,
    metadataSlots: 8,
    mambaSlots: 0,
    mambaMapRows: 0,
    mambaExtraBuffer: false,
    overlap: true,
    radixCache: true,
    ...sizes,
    behaviour: { ...behaviour, memory: { ...behaviour.memory, ...memory } },
  };
}

export const DECODE: Setup = { role: "decode", radixCache: false };

export function holder(id: number, ...runs: [segment: number, length: number][]): KvHolder {
  return new KvHolder(id, promptOf(runs));
}

/** Computes a prompt in one chunk and leaves the request in flight. */
export function prefill(memory: KvMemory, req: KvHolder): KvHolder {
  memory.matchPrefix(req);
  memory.lock(req);
  memory.allocForExtend([req], [req.prompt.length - req.row.length]);
  memory.cacheUnfinished(req);
  return req;
}

export function serve(memory: KvMemory, req: KvHolder): void {
  memory.release(prefill(memory, req), true);
}

export function matchedTokens(memory: KvMemory, req: KvHolder): number {
  memory.matchPrefix(req);
  const tokens = req.row.length;
  memory.dropMatch(req);
  return tokens;
}

export function raised(action: () => void): SglangError | undefined {
  try {
    action();
    return undefined;
  } catch (error) {
    if (error instanceof SglangError) return error;
    throw error;
  }
}
