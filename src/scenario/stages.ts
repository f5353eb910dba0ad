import { fullAttentionLayers } from "../catalog/model-shape.js";
import type { BufferShape, ServerConfig } from "./deployment.js";

export interface StageShape extends BufferShape {
  /** Counted within the layers of the shape's own kind. */
  firstLayer?: number;
}

/** The buffers of one pipeline stage. */
export interface StageBuffers {
  /** Counted over layers of every kind. */
  startLayer: number;
  kv: readonly StageShape[];
  state: readonly StageShape[];
  aux: readonly StageShape[];
}

/** `get_pp_indices`: the last stages take the layers left over. */
function stageStart(layers: number, ppSize: number, ppRank: number): number {
  return ppRank * Math.floor(layers / ppSize) + Math.max(0, ppRank - (ppSize - (layers % ppSize)));
}

/** A decode pipeline is not modelled. It is simulated as one stage that has every layer. */
export function stageCount({ role, ppSize }: ServerConfig): number {
  return role === "prefill" ? ppSize : 1;
}

export function stageBuffers(config: ServerConfig, ppRank: number): StageBuffers {
  const { model, kvBuffers, stateBuffers, auxBuffers: aux } = config;
  if (config.ppSize === 1) return { startLayer: 0, kv: kvBuffers, state: stateBuffers, aux };
  const [start, end] = [ppRank, ppRank + 1].map((rank) => stageStart(model.layers, stageCount(config), rank));
  // A model's shape says how many layers have full attention, not which. They are taken to be evenly spread.
  const hybrid = config.stateType === "swa" || config.stateType === "mamba";
  const fullLayers = hybrid ? fullAttentionLayers(model) : model.layers;
  const fullBefore = (layer: number): number => Math.floor((layer * fullLayers) / model.layers);
  const cut = (shape: BufferShape): StageShape => {
    const [from, to] = [start, end].map((layer) =>
      shape.pool === "full" ? fullBefore(layer) : layer - fullBefore(layer),
    );
    return { ...shape, firstLayer: from, layers: to - from };
  };
  return { startLayer: start, kv: kvBuffers.map(cut), state: stateBuffers.map(cut), aux };
}
