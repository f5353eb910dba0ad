import { type Backend, behaviourOf } from "../../src/catalog/behaviour.js";
import type { ModelShape } from "../../src/catalog/models.js";
import { findRelease } from "../../src/catalog/releases.js";
import { SglangError } from "../../src/kernel/errors.js";
import type { ServerConfig } from "../../src/scenario/deployment.js";
import { geometryOf, METADATA_ROWS } from "../../src/scenario/geometry.js";
import { launchOf, siteOf } from "../../src/scenario/launch.js";
import { allocatedMambaSlots, buffersOf } from "../../src/scenario/pools.js";
import { resolveServer } from "../../src/scenario/resolve.js";
import type { Role } from "../../src/scenario/scenario.js";
import { resolveArgs } from "../../src/scenario/server-args.js";

/** The release that the vectors record, defects included. */
export const RELEASE = "0.5.10.post1";

export const recorded = (backend: Backend) => behaviourOf(findRelease(RELEASE), backend);

/** The vectors give only the cache's geometry. Sizing from memory readings needs nothing else. */
export function shapeOf(model: any): ModelShape {
  return {
    name: "vector",
    layout: model.kind,
    context_len: model.context_len,
    layers: model.full_layers + (model.swa_layers ?? 0) + (model.linear_layers ?? 0),
    hidden_size: 1,
    heads: 1,
    kv_heads: model.kv_heads ?? 1,
    head_dim: model.head_dim ?? 1,
    v_head_dim: model.v_head_dim,
    mla: model.kv_lora_rank && { kv_lora_rank: model.kv_lora_rank, rope_dim: model.rope_dim },
    swa: model.swa_layers && {
      layers: model.swa_layers,
      window: model.window,
      kv_heads: model.swa_kv_heads,
      head_dim: model.swa_head_dim,
      v_head_dim: model.swa_v_head_dim,
    },
    linear: model.linear_layers && {
      layers: model.linear_layers,
      key_heads: model.linear_key_heads,
      value_heads: model.linear_value_heads,
      key_dim: model.linear_key_dim,
      value_dim: model.linear_value_dim,
      conv_kernel: model.conv_kernel,
    },
    vision: model.vision_hidden && { layers: 24, hidden_size: model.vision_hidden },
    params: { embedding: 0, attention: 0, mlp: 0 },
    weight_dtype: "bf16",
  };
}

export const DENSE = { kind: "mha", context_len: 2 ** 30, full_layers: 1, kv_heads: 1, head_dim: 1 };

/** The resolved sizes that a vector gives. They need not be ones that SGLang's flags could produce. */
export interface Sizes {
  pageSize: number;
  size: number;
  sizeSwa?: number | null;
  reqSize: number;
  preAllocSize?: number;
  metadataSize?: number;
  mambaSize?: number | null;
}

/** A NIXL server at TP 1 with the given sizes in place of those that its flags would resolve to. */
export function serverWith(
  role: Role,
  model: any,
  sizes: Sizes,
  settings: Partial<ServerConfig>,
): ServerConfig {
  const flags = { disaggregation_transfer_backend: "nixl", max_total_tokens: 4096, max_mamba_cache_size: 64 };
  const spec = { role, flags };
  const scenario = { sglang: RELEASE, gpu: "h100", model: shapeOf(model), servers: [spec] };
  const base = resolveServer(scenario, spec);
  const launch = launchOf(siteOf(scenario), spec);
  const geometry = geometryOf(launch, resolveArgs(launch));
  const { pageSize, size, reqSize, preAllocSize = 0, metadataSize = 2 * reqSize } = sizes;
  const hasMamba = base.stateType === "mamba";
  const mambaSlots = hasMamba
    ? allocatedMambaSlots(base, sizes.mambaSize ?? Infinity, reqSize + preAllocSize)
    : 0;
  const pools = {
    maxTotalNumTokens: size,
    swaTokens: sizes.sizeSwa ?? 0,
    maxRunningRequests: reqSize,
    preAllocSize,
    metadataSlots: metadataSize,
    maxMambaCacheSize: mambaSlots,
    mambaSlots,
    mambaMapRows: mambaSlots,
  };
  return {
    ...base,
    ...pools,
    pageSize,
    maxReqLen: Math.min(base.contextLen, size, pools.swaTokens || Infinity) - 1,
    kvBuffers: buffersOf(geometry.kv, pools, pageSize),
    stateBuffers: buffersOf(geometry.state, pools, pageSize),
    auxBuffers: buffersOf(METADATA_ROWS, pools, pageSize),
    ...settings,
  };
}

/** The vectors' label for something that SGLang raises. Anything else is the adapter's or the product's own failure. */
export function labelOf(error: unknown): string {
  if (!(error instanceof SglangError)) throw error;
  const labels = [
    [/device-side assert/, "mapping_index_out_of_bounds"],
    [/mamba cache/i, "mamba_exhausted"],
    [/KV cache is full|out of memory/i, "kv_exhausted"],
    [/different TP sizes/, "state_tp_mismatch"],
    [/State index length mismatch/, "state_length_mismatch"],
    [/by zero/, "division_by_zero"],
    [/NIXL_ERR_NOT_FOUND/, "not_found"],
    [/Decode pp size/, "pp_mismatch"],
  ] as const;
  return labels.find(([pattern]) => pattern.test(error.message))?.[1] ?? error.message;
}
