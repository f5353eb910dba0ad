import quantizations from "../../models/llm/quantizations.json" with { type: "json" };
import type { WeightDtype } from "../catalog/models.js";
import type { RankWeights, ServerConfig, WeightShard } from "./deployment.js";
import type { Launch } from "./launch.js";
import type { Parallelism } from "./parallelism.js";

export const GIB = 2 ** 30;

/** Four-bit formats add a scale for every 16 or 32 values. */
const BYTES_PER_PARAM: Record<WeightDtype, number> = {
  bf16: 2,
  fp8: 1,
  int8: 1,
  fp4: 0.5625,
  mxfp4: 0.53125,
  int4: 0.5625,
};
const DTYPE_BY_QUANTIZATION = new Map(Object.entries(quantizations as Record<string, WeightDtype>));

function shard(params: number, dtype: WeightDtype): WeightShard {
  return { params, bytes: params * BYTES_PER_PARAM[dtype], dtype };
}

/** `--quantization` can narrow a checkpoint's weights but never widens them. */
function weightDtype({ model, flags }: Launch): WeightDtype {
  const asked = DTYPE_BY_QUANTIZATION.get(flags.text("quantization") ?? "");
  return asked && BYTES_PER_PARAM[asked] < BYTES_PER_PARAM[model.weight_dtype] ? asked : model.weight_dtype;
}

export function rankWeights(launch: Launch, parallel: Parallelism): RankWeights {
  const { model, flags } = launch;
  const { tpSize, attnTpSize, ppSize, expertAllToAll } = parallel;
  const { embedding, lm_head, attention, replicated = 0, mlp } = model.params;
  const { shared_experts = 0, experts = 0, gates = 0, vision = 0 } = model.params;
  const dtype = weightDtype(launch);
  const attentionDtype = model.unquantized?.includes("attention") ? "bf16" : dtype;
  const mlpDtype = model.unquantized?.includes("mlp") ? "bf16" : dtype;

  // A block that every rank holds whole serves only that rank's own tokens.
  const wholeMlp = model.moe && flags.number("moe_dense_tp_size") === 1 ? mlp : 0;
  const whole = wholeMlp + (expertAllToAll ? shared_experts : 0);
  const ownAttention = attention / attnTpSize + replicated;
  const local = shard((ownAttention + whole + gates) / ppSize, attentionDtype);
  local.bytes =
    (ownAttention * BYTES_PER_PARAM[attentionDtype] + whole * BYTES_PER_PARAM[mlpDtype] + 2 * gates) / ppSize;
  const dense = shard((mlp + shared_experts - whole) / tpSize / ppSize, mlpDtype);

  const routed = shard(experts / tpSize / ppSize, dtype);
  if (model.moe) routed.bytes *= 1 + (flags.number("ep_num_redundant_experts", 0) ?? 0) / model.moe.experts;

  const head = shard((lm_head ?? embedding) / (flags.has("enable_dp_lm_head") ? attnTpSize : tpSize), "bf16");
  const restBytes = (2 * (embedding + vision)) / attnTpSize + (lm_head && ppSize === 1 ? head.bytes : 0);
  return {
    local,
    dense,
    experts: routed,
    head,
    totalBytes: local.bytes + dense.bytes + routed.bytes + restBytes,
  };
}

/** The two "avail mem" readings: the spec's, or estimates at the log's own precision. */
export function memoryReadings(
  { spec, gpu, traits, model, flags }: Launch,
  parallel: Parallelism,
  weights: RankWeights,
): ServerConfig["memory"] {
  if (spec.memory) {
    const { before_weights_gib: beforeWeightsGib, after_weights_gib: afterWeightsGib } = spec.memory;
    if (!(afterWeightsGib > 0 && afterWeightsGib <= beforeWeightsGib && beforeWeightsGib < Infinity)) {
      flags.refuse(
        [],
        'memory after the weights must be above 0 and at most that before. Copy both "avail mem" figures.',
      );
    }
    return { beforeWeightsGib, afterWeightsGib, estimated: false };
  }
  const communicators = parallel.tpSize * parallel.ppSize > 1 ? traits.communicator_gib : 0;
  const before = gpu.memory_mib / 1024 - traits.context_gib - communicators;
  const after = before - weights.totalBytes / GIB - traits.loading_gib;
  if (after < 0.01) {
    flags.refuse(
      ["tp_size", "model_path"],
      `${model.name} needs about ${(before - after).toFixed(0)} GiB a rank, and one ${gpu.name} has ` +
        `${before.toFixed(0)} GiB free. Raise --tp-size, or pass --gpu with the GPU that you use.`,
    );
  }
  return {
    beforeWeightsGib: Math.round(before * 100) / 100,
    afterWeightsGib: Math.round(after * 100) / 100,
    estimated: true,
  };
}
