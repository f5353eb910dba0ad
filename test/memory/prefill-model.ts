import { strict as assert } from "node:assert";
import { floorToPage, type PoolName } from "../../src/kernel/pages.js";
import { commonPrefixLength, type Prompt } from "../../src/kernel/prompt.js";
import { KvHolder } from "../../src/memory/kv-holder.js";
import { KvMemory, type MemoryConfig, type PoolWatcher } from "../../src/memory/kv-memory.js";

/** Records which indices are out of their pools, and what was last computed into each. */
class Ledger implements PoolWatcher {
  readonly out = {
    full: new Set(),
    swa: new Set(),
    mamba: new Set(),
    request: new Set(),
    metadata: new Set(),
  };
  readonly contents = { full: new Map<number, Content>(), swa: new Map<number, Content>() };

  taken(pool: PoolName, grants: readonly number[]): void {
    for (let i = 0; i < grants.length; i += 3) {
      for (let index = grants[i + 1]; index < grants[i + 1] + grants[i + 2]; index++) {
        assert(!this.out[pool].has(index), `${pool} ${index} was handed out twice`);
        this.out[pool].add(index);
      }
    }
  }

  returned(pool: PoolName, runs: readonly number[]): void {
    for (let i = 0; i < runs.length; i += 2) {
      for (let index = runs[i]; index < runs[i] + runs[i + 1]; index++) {
        assert(this.out[pool].delete(index), `${pool} ${index} was freed twice`);
      }
    }
  }
}

interface Content {
  prompt: Prompt;
  position: number;
}

/** Drives a KvMemory as a cautious prefill scheduler would, and checks it slot by slot. */
export class PrefillModel {
  readonly memory: KvMemory;
  readonly live: KvHolder[] = [];
  reusedTokens = 0;
  private readonly ledger = new Ledger();
  private nextId = 0;

  constructor(private readonly config: MemoryConfig) {
    this.memory = new KvMemory(config, this.ledger);
  }

  admit(prompt: Prompt, chunkTokens: number): void {
    const { memory } = this;
    if (memory.freeRequestSlots === 0) return;
    const req = new KvHolder(this.nextId++, prompt);
    memory.matchPrefix(req);
    assert(req.row.length < prompt.length, "the last token was matched");
    memory.lock(req);
    const matched = req.row.length;
    if (this.extend(req, chunkTokens)) {
      this.live.push(req);
      this.reusedTokens += matched;
    } else {
      memory.unlock(req);
      memory.dropMatch(req);
    }
  }

  /** Computes the request's next chunk, if it has one and memory allows. */
  extend(req: KvHolder, chunkTokens: number): boolean {
    const { memory, config } = this;
    const start = req.row.length;
    const tokens = Math.min(req.prompt.length - start, floorToPage(chunkTokens, config.pageSize));
    if (tokens === 0 || tokens + config.pageSize > memory.reclaimableTokens) return false;
    memory.allocForExtend([req], [tokens]);
    for (const [pool, slots] of this.slotsOf(req)) {
      for (let position = start; position < slots.length; position++) {
        this.ledger.contents[pool].set(slots[position], { prompt: req.prompt, position });
      }
    }
    this.checkRow(req, start);
    memory.cacheUnfinished(req);
    return true;
  }

  finish(req: KvHolder, insert: boolean): void {
    this.live.splice(this.live.indexOf(req), 1);
    this.memory.release(req, insert);
  }

  check(): void {
    for (const req of this.live) this.checkRow(req, req.row.length);
    for (const { pool, size, free, cached, locked } of this.memory.census()) {
      assert.equal(this.ledger.out[pool].size, size - free, `${pool} differs from what the watcher was told`);
      if (this.live.length === 0) assert.deepEqual([pool, free + cached, locked], [pool, size, 0]);
    }
    if (this.live.length === 0) assert.equal(this.memory.idleLeak(), undefined);
  }

  /** Every full slot, and every SWA slot from the window before `readFrom`, must hold this prompt's KV. */
  private checkRow(req: KvHolder, readFrom: number): void {
    const { pageSize, slidingWindow, mambaSlots } = this.config;
    for (const [pool, slots] of this.slotsOf(req)) {
      const first = pool === "swa" ? Math.max(0, readFrom - slidingWindow) : 0;
      for (let position = first; position < slots.length; position++) {
        const content = this.ledger.contents[pool].get(slots[position]);
        assert(
          this.ledger.out[pool].has(Math.floor(slots[position] / pageSize)),
          `a row names a free ${pool} page`,
        );
        assert(
          content?.position === position && commonPrefixLength(content.prompt, req.prompt) > position,
          `a row names a ${pool} slot that holds other tokens`,
        );
      }
    }
    if (mambaSlots > 0)
      assert(this.ledger.out.mamba.has(this.memory.mambaIndexOf(req)), "its state slot is free");
  }

  private slotsOf(req: KvHolder): ["full" | "swa", number[]][] {
    const pools: ["full" | "swa", number[]][] = [["full", req.row.toArray()]];
    if (this.config.swaTokens > 0) pools.push(["swa", this.memory.windowSlots(req.row).toArray()]);
    return pools;
  }
}
