import type { Efficiency, Gpu } from "../catalog/gpus.js";
import { fullAttentionLayers } from "../catalog/model-shape.js";
import type { WeightDtype } from "../catalog/models.js";
import type { ServerConfig, WeightShard } from "../scenario/deployment.js";
import { elementBytes, totalRowBytes } from "../scenario/geometry.js";

/** Matrix products: the time to read their weights once, and to multiply one token by them. */
export interface MatmulCost {
  readUs: number;
  usPerToken: number;
}

/** Layers that attend to at most `span` earlier tokens. */
export interface AttentionCost {
  span: number;
  readUsPerToken: number;
  extendUsPerPair: number;
  decodeUsPerPair: number;
}

/** Products in 8 and 4 bits also scale their inputs, and reach this much of the share of peak that 16-bit ones do. */
const NARROW_MATMUL = 0.8;
/** How often a layer's norms, residuals and casts read or write a token's hidden state, and its queries and outputs. */
const HIDDEN_PASSES = 10;
const HEAD_PASSES = 4;
/** The chunked delta rule takes as long for each prompt token as moving this much of a state would. */
const STATE_SHARE_PER_TOKEN = 0.2;

/** Without arithmetic of their own, narrow weights are widened before they are multiplied. */
function narrowTflops({ tflops }: Gpu, dtype: WeightDtype): number | undefined {
  if (dtype === "fp8") return tflops.fp8;
  if (dtype === "int8") return tflops.int8 ?? tflops.fp8;
  if (dtype === "fp4") return tflops.fp4;
  // Its activations stay in 8 bits.
  if (dtype === "mxfp4") return tflops.fp4 && tflops.fp8;
  return undefined;
}

export function usPerByte(gpu: Gpu, shareOfPeak: number): number {
  return 1 / (gpu.memory_bandwidth_gb_s * 1e3 * shareOfPeak);
}

/** Of one group of weights on all the stages that a batch passes through. */
export function matmulCost(
  { gpu, ppSize }: ServerConfig,
  { params, bytes, dtype }: WeightShard,
  readShare: number,
  matmulShare: number,
): MatmulCost {
  const tflops = Math.max(gpu.tflops.bf16, NARROW_MATMUL * (narrowTflops(gpu, dtype) ?? 0));
  return {
    readUs: ppSize * bytes * usPerByte(gpu, readShare),
    usPerToken: (2 * ppSize * params) / (tflops * 1e6 * matmulShare),
  };
}

/** Reading overlaps arithmetic, though not fully where the two take about as long. */
export function matmulUs({ readUs, usPerToken }: MatmulCost, tokens: number): number {
  const read = readUs * readUs;
  const multiply = tokens * usPerToken * tokens * usPerToken;
  return Math.sqrt(Math.sqrt(read * read + multiply * multiply));
}

/** Of the kernels that only stream a token's 16-bit activations. */
export function activationUsPerToken(
  { gpu, model, attnTpSize }: ServerConfig,
  { memory }: Efficiency,
): number {
  const headValues = (model.heads / attnTpSize) * (model.head_dim + (model.v_head_dim ?? model.head_dim));
  const values =
    model.layers * HIDDEN_PASSES * model.hidden_size + fullAttentionLayers(model) * HEAD_PASSES * headValues;
  return 2 * values * usPerByte(gpu, memory);
}

/** A step reads a request's Mamba state and writes it back whole. */
export function stateCosts(
  config: ServerConfig,
  { kv_read }: Efficiency,
): { requestUs: number; extendTokenUs: number } {
  const bytes = config.stateType === "mamba" ? totalRowBytes(config.stateBuffers) * config.ppSize : 0;
  const us = bytes * usPerByte(config.gpu, kv_read);
  return { requestUs: 2 * us, extendTokenUs: STATE_SHARE_PER_TOKEN * us };
}

/** Of all layers: those that read the whole context, and those bound by a window or by the indexer's choice. */
export function attentionCosts(
  config: ServerConfig,
  efficiency: Efficiency,
): { whole: AttentionCost; bounded: AttentionCost } {
  const { model, gpu, attnTpSize } = config;
  const { mla, swa, indexer } = model;
  const usPerFlop = 1 / (gpu.tflops.bf16 * 1e6 * efficiency.attention);
  const cost = (
    span: number,
    bytes: number,
    extendWidth: number,
    decodeWidth = extendWidth,
  ): AttentionCost => ({
    span,
    readUsPerToken: bytes * usPerByte(gpu, efficiency.kv_read),
    extendUsPerPair: 2 * extendWidth * usPerFlop,
    decodeUsPerPair: 2 * decodeWidth * usPerFlop,
  });
  const heads = model.heads / attnTpSize;
  const layers = fullAttentionLayers(model);
  const width = model.head_dim + (model.v_head_dim ?? model.head_dim);

  if (mla) {
    // Decode attends in the latent space: less to read, more to multiply.
    const bytes = layers * (mla.kv_lora_rank + mla.rope_dim) * elementBytes(config);
    const absorbed = layers * heads * (2 * mla.kv_lora_rank + mla.rope_dim);
    if (!indexer)
      return { whole: cost(Infinity, bytes, layers * heads * width, absorbed), bounded: cost(0, 0, 0) };
    const index = layers * indexer.head_dim;
    return {
      whole: cost(Infinity, index, index * indexer.heads),
      bounded: cost(indexer.topk, bytes, absorbed),
    };
  }
  const headBytes = (kvHeads: number): number => Math.max(1, kvHeads / attnTpSize) * elementBytes(config);
  const whole = cost(Infinity, layers * width * headBytes(model.kv_heads), layers * heads * width);
  if (!swa) return { whole, bounded: cost(0, 0, 0) };
  const swaWidth = swa.layers * (swa.head_dim + (swa.v_head_dim ?? swa.head_dim));
  return { whole, bounded: cost(swa.window, swaWidth * headBytes(swa.kv_heads), heads * swaWidth) };
}
