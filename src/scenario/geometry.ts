import { fullAttentionLayers, type LinearShape, type ModelShape } from "../catalog/model-shape.js";
import type { BufferShape, StateType } from "./deployment.js";
import type { Launch } from "./launch.js";
import { localLayers } from "./parallelism.js";
import type { ServerArgs } from "./server-args.js";

/** A buffer before its pool has a size. */
export type Row = Omit<BufferShape, "items" | "rowsPerItem">;

/** What one rank stores for a token and for a request. */
export interface Geometry {
  kv: Row[];
  state: Row[];
  stateType: StateType;
  /** SGLang's cell size for the main pool. It budgets with this, which is not always what `kv` takes. */
  cellBytes: number;
  /** Of one token in the window pool and one Mamba slot; 0 without that pool. */
  swaCellBytes: number;
  mambaBytes: number;
  slidingWindow: number;
}

type Heads = Pick<ModelShape, "kv_heads" | "head_dim" | "v_head_dim">;

const DSA_BACKEND_FLAGS = [
  "nsa_prefill_backend",
  "nsa_decode_backend",
  "dsa_prefill_backend",
  "dsa_decode_backend",
];

function row(part: Row["part"], pool: Row["pool"], layers: number, rowBytes: number, shards: number): Row {
  return { part, pool, layers, rowBytes, shards, blockBytes: [rowBytes] };
}

export function totalRowBytes(rows: readonly Row[]): number {
  let bytes = 0;
  for (const { layers, rowBytes } of rows) bytes += layers * rowBytes;
  return bytes;
}

/** FP4 caches are unmodelled; they are sized as FP8. */
export function elementBytes({ kvCacheDtype }: { kvCacheDtype: string }): number {
  return kvCacheDtype.includes("fp") ? 1 : 2;
}

function headRows(heads: Heads, vDim: number, pool: Row["pool"], layers: number, args: ServerArgs): Row[] {
  const { attnTpSize } = args.parallel;
  const bytes = Math.max(1, Math.floor(heads.kv_heads / attnTpSize)) * elementBytes(args.attention);
  const shards = Math.min(heads.kv_heads, attnTpSize);
  const local = localLayers(layers, args.parallel);
  return [row("k", pool, local, bytes * heads.head_dim, shards), row("v", pool, local, bytes * vDim, shards)];
}

function hasWindowPool({ model, flags, behaviour }: Launch): boolean {
  return (
    !flags.has("disable_hybrid_swa_memory") &&
    !behaviour.sizing.uniformPoolArchitectures.includes(model.architecture ?? "")
  );
}

export function geometryOf(launch: Launch, args: ServerArgs): Geometry {
  const target = targetGeometry(launch, args);
  if (!args.speculation) return target;
  // A draft layer is shaped like a full-attention one, and its buffers are registered after the target's.
  const layers = args.speculation.draftLayers;
  const withDraft = (rows: Row[]): Row[] => [
    ...rows,
    ...rows.filter(({ pool }) => pool === "full").map((shape) => ({ ...shape, layers, draft: true })),
  ];
  const budgeted = launch.behaviour.sizing.budgetsDraftLayers ? layers : 0;
  const cellBytes = target.cellBytes + (target.cellBytes / target.kv[0].layers) * budgeted;
  return { ...target, kv: withDraft(target.kv), state: withDraft(target.state), cellBytes };
}

function targetGeometry(launch: Launch, args: ServerArgs): Geometry {
  const { model, behaviour } = launch;
  if (model.mla) return latentGeometry(launch, args, model.mla);
  const swa = model.swa && hasWindowPool(launch) ? model.swa : undefined;
  const layers = swa || model.linear ? fullAttentionLayers(model) : model.layers;
  const vDim = model.v_head_dim ?? model.head_dim;
  const budgeted = headRows(model, vDim, "full", layers, args);
  const keepsVDim = vDim === model.head_dim || swa || (behaviour.sizing.mhaPoolKeepsVDim && !model.linear);
  const windowRows = swa ? headRows(swa, swa.v_head_dim ?? swa.head_dim, "swa", swa.layers, args) : [];
  const stateRows = model.linear ? mambaRows(launch, args, model.linear) : [];
  return {
    kv: keepsVDim ? budgeted : headRows(model, model.head_dim, "full", layers, args),
    state: swa ? windowRows : stateRows,
    stateType: swa ? "swa" : model.linear ? "mamba" : "none",
    cellBytes: totalRowBytes(budgeted),
    swaCellBytes: totalRowBytes(windowRows),
    mambaBytes: totalRowBytes(stateRows),
    slidingWindow: swa?.window ?? 0,
  };
}

function latentGeometry(
  { model, traits, flags, behaviour }: Launch,
  args: ServerArgs,
  { kv_lora_rank: rank, rope_dim: rope }: NonNullable<ModelShape["mla"]>,
): Geometry {
  const layers = localLayers(model.layers, args.parallel);
  const element = elementBytes(args.attention);
  const plainBytes = (rank + rope) * element;
  const indexDim = model.indexer?.head_dim ?? 0;
  // The indexer's keys are FP8, with a four-byte scale for every 128.
  const indexBytes = indexDim + 4 * Math.floor(indexDim / 128);
  const isPacked =
    indexDim > 0 &&
    element === 1 &&
    traits.dsa?.packs_fp8_scales &&
    !DSA_BACKEND_FLAGS.some((dest) => flags.text(dest) === "trtllm");
  const storedBytes = isPacked ? rank + 4 * Math.floor(rank / 128) + 2 * rope : plainBytes;

  const kv: Row[] = [];
  const state: Row[] = [];
  if (args.attention.backend === "ascend") {
    // The NPU's pool keeps the parts of a latent apart, and lists the indexer with them, unquantised.
    kv.push(row("k", "full", layers, rank * element, 1), row("v", "full", layers, rope * element, 1));
    if (indexDim > 0) kv.push(row("indexer", "full", layers, indexDim * element, 1));
  } else {
    kv.push(row("latent", "full", layers, storedBytes, 1));
    if (indexDim > 0) state.push(row("indexer", "full", layers, indexBytes, 1));
  }
  return {
    kv,
    state,
    stateType: state.length > 0 ? "nsa" : "none",
    cellBytes: layers * ((behaviour.sizing.budgetsPackedDsa ? storedBytes : plainBytes) + indexBytes),
    swaCellBytes: 0,
    mambaBytes: 0,
    slidingWindow: 0,
  };
}

function mambaRows({ flags, env }: Launch, { parallel }: ServerArgs, linear: LinearShape): Row[] {
  const { attnTpSize } = parallel;
  const layers = localLayers(linear.layers, parallel);
  const keyWidth = (linear.key_heads * linear.key_dim) / attnTpSize;
  const valueWidth = (linear.value_heads * linear.value_dim) / attnTpSize;
  const convWidth = 2 * keyWidth + valueWidth;
  const channelBytes = 2 * (linear.conv_kernel - 1);
  const conv = row("conv", "mamba", layers, convWidth * channelBytes, attnTpSize);
  conv.blockBytes = [keyWidth * channelBytes, keyWidth * channelBytes, valueWidth * channelBytes];
  conv.sliceDim = convWidth;

  const dtype = flags.text("mamba_ssm_dtype") ?? env.text("SGLANG_MAMBA_SSM_DTYPE") ?? linear.state_dtype;
  const element = dtype === "bfloat16" || dtype === "float16" ? 2 : 4;
  const ssm = row("ssm", "mamba", layers, valueWidth * linear.key_dim * element, attnTpSize);
  ssm.sliceDim = linear.value_heads / attnTpSize;
  return [conv, ssm];
}

/**
 * The ten arrays of `MetadataBuffers`, by size: the first token, cache counts, its logprob and id, the
 * draft's probabilities and hidden state, and the room; the draft's ids; the top logprobs and their ids.
 */
export const METADATA_ROWS: readonly Row[] = [
  row("metadata", "metadata", 7, 64, 1),
  row("metadata", "metadata", 1, 128, 1),
  row("metadata", "metadata", 2, 512, 1),
];
