import type { BufferFamily } from "../events/facts.js";
import type { StageBuffers, StageShape } from "../scenario/stages.js";
import { type Region, RegionTable } from "./regions.js";

/** One layer's tensor. */
export interface Buffer extends Region {
  readonly itemLen: number;
  readonly family: BufferFamily;
  readonly layer: number;
}

/** SGLang's `KVArgs`: what a rank registers. The ranks of a stage differ only in their device, so they share one. */
export class Layout {
  private tables: Record<"device" | "host", RegionTable<Buffer>> | undefined;

  constructor(
    readonly kv: readonly Buffer[],
    readonly state: readonly Buffer[],
    readonly aux: readonly Buffer[],
    /** The stage's first layer, counted over layers of every kind. */
    readonly startLayer: number,
  ) {}

  /** The table in which a descriptor computed from `buffer` is looked up. Metadata is in host memory. */
  regionsAround(buffer: Buffer): RegionTable<Buffer> {
    this.tables ??= { device: new RegionTable([...this.kv, ...this.state]), host: new RegionTable(this.aux) };
    return this.tables[buffer.family.pool === "metadata" ? "host" : "device"];
  }
}

const FIRST_ADDRESS = 2 ** 40;

/** Gives every buffer an address. `families` also lists those that exist and are not registered. */
export function buildLayout(
  stage: StageBuffers,
  options: { packed: boolean; registersDraftIndexer: boolean },
): { layout: Layout; families: BufferFamily[] } {
  const families: BufferFamily[] = [];
  let address = FIRST_ADDRESS;

  function place(shapes: readonly StageShape[]): Buffer[] {
    const buffers: Buffer[] = [];
    for (const shape of shapes) {
      const { part, pool, layers, rowBytes, rowsPerItem, shards, blockBytes } = shape;
      const { draft = false, firstLayer = 0 } = shape;
      const index = families.length;
      const family = {
        index,
        part,
        pool,
        draft,
        firstLayer,
        layers,
        rowBytes,
        rowsPerItem,
        shards,
        blockBytes,
      };
      families.push(family);
      if (draft && part === "indexer" && !options.registersDraftIndexer) continue;
      const itemLen = rowBytes * rowsPerItem;
      const length = itemLen * shape.items;
      for (let layer = firstLayer; layer < firstLayer + layers; layer++) {
        buffers.push({ address, length, itemLen, family, layer });
        // Apart means that no overrun short of a buffer's own length reaches the next one.
        address += options.packed ? length : 2 * length;
      }
    }
    return buffers;
  }

  const state = place(stage.state);
  const kv = place(stage.kv);
  return { layout: new Layout(kv, state, place(stage.aux), stage.startLayer), families };
}
