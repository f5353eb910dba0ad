import type { Backend } from "../catalog/behaviour.js";
import type { Layout } from "../catalog/models.js";
import type { ServerConfig } from "./deployment.js";

/** One rank's settings and pools under SGLang's names. Null marks a pool that the model does not have. */
export interface ResolvedServer {
  model: string;
  layout: Layout;
  gpu: string;
  disaggregation_transfer_backend: Backend;
  tp_size: number;
  dp_size: number;
  pp_size: number;
  attn_tp_size: number;
  enable_dp_attention: boolean;
  load_balance_method: ServerConfig["loadBalanceMethod"];
  page_size: number;
  kv_cache_dtype: string;
  mem_fraction_static: number;
  memory: { before_weights_gib: number; after_weights_gib: number; estimated: boolean };
  context_len: number;
  max_req_len: number;
  max_total_num_tokens: number;
  max_running_requests: number;
  pre_alloc_size: number;
  request_slots: number;
  metadata_slots: number;
  /** -1 when chunking is off. */
  chunked_prefill_size: number;
  max_prefill_tokens: number;
  num_reserved_decode_tokens: number;
  overlap: boolean;
  radix_cache: boolean;
  swa_tokens: number | null;
  sliding_window: number | null;
  max_mamba_cache_size: number | null;
  mamba_slots: number | null;
  mamba_map_rows: number | null;
}

export function describeServer(config: ServerConfig): ResolvedServer {
  const { memory } = config;
  const hasSwa = config.stateType === "swa";
  const hasMamba = config.stateType === "mamba";
  return {
    model: config.model.name,
    layout: config.model.layout,
    gpu: config.gpu.name,
    disaggregation_transfer_backend: config.backend,
    tp_size: config.tpSize,
    dp_size: config.dpSize,
    pp_size: config.ppSize,
    attn_tp_size: config.attnTpSize,
    enable_dp_attention: config.dpAttention,
    load_balance_method: config.loadBalanceMethod,
    page_size: config.pageSize,
    kv_cache_dtype: config.kvCacheDtype,
    mem_fraction_static: config.memFractionStatic,
    memory: {
      before_weights_gib: memory.beforeWeightsGib,
      after_weights_gib: memory.afterWeightsGib,
      estimated: memory.estimated,
    },
    context_len: config.contextLen,
    max_req_len: config.maxReqLen,
    max_total_num_tokens: config.maxTotalNumTokens,
    max_running_requests: config.maxRunningRequests,
    pre_alloc_size: config.preAllocSize,
    request_slots: config.maxRunningRequests + config.preAllocSize,
    metadata_slots: config.metadataSlots,
    chunked_prefill_size: config.chunkedPrefillSize === Infinity ? -1 : config.chunkedPrefillSize,
    max_prefill_tokens: config.maxPrefillTokens,
    num_reserved_decode_tokens: config.reservedDecodeTokens,
    overlap: config.overlap,
    radix_cache: config.radixCache,
    swa_tokens: hasSwa ? config.swaTokens : null,
    sliding_window: hasSwa ? config.slidingWindow : null,
    max_mamba_cache_size: hasMamba ? config.maxMambaCacheSize : null,
    mamba_slots: hasMamba ? config.mambaSlots : null,
    mamba_map_rows: hasMamba ? config.mambaMapRows : null,
  };
}
