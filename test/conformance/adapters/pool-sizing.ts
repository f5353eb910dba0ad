import { findGpu } from "../../../src/catalog/gpus.js";
import type { BufferShape } from "../../../src/scenario/deployment.js";
import { geometryOf } from "../../../src/scenario/geometry.js";
import { launchOf, siteOf } from "../../../src/scenario/launch.js";
import { buffersOf, sizePools } from "../../../src/scenario/pools.js";
import type { ServerSpec } from "../../../src/scenario/scenario.js";
import { resolveArgs } from "../../../src/scenario/server-args.js";
import { GIB } from "../../../src/scenario/weights.js";
import type { Adapter } from "../adapter.js";
import { RELEASE, shapeOf } from "../recorded.js";

function itemLens(buffers: readonly BufferShape[]): [bytes: number, count: number][] {
  const runs: [number, number][] = [];
  for (const { rowBytes, rowsPerItem, layers } of buffers) {
    const last = runs.at(-1);
    if (last?.[0] === rowBytes * rowsPerItem) last[1] += layers;
    else runs.push([rowBytes * rowsPerItem, layers]);
  }
  return runs;
}

// The vectors stop short of SGLang's start-up checks, so this calls the stages of `configure` between them.
export const adapter: Adapter = (params) => {
  const { mode, pre_alloc_env = 0, ...flags } = params.flags;
  const spec: ServerSpec = {
    role: mode,
    flags: { ...flags, enable_dp_attention: flags.dp_size > 1 },
    env: { SGLANG_DISAGGREGATION_NUM_PRE_ALLOCATE_REQS: String(pre_alloc_env) },
  };
  const gpu = { ...findGpu("h100"), memory_mib: params.gpu_mib };
  const site = siteOf({ sglang: RELEASE, gpu, model: shapeOf(params.model), servers: [spec] });
  const launch = launchOf(site, spec);
  const args = resolveArgs(launch);
  const geometry = geometryOf(launch, args);
  const { pageSize, radixCache, overlap } = args.attention;

  function size(freeBefore: number, freeAfter: number): unknown {
    const memory = { beforeWeightsGib: freeBefore / GIB, afterWeightsGib: freeAfter / GIB, estimated: false };
    const pools = sizePools(launch, args, geometry, memory);
    if (typeof pools === "string") return { error: pools };
    const state_item_lens = itemLens(buffersOf(geometry.state, pools, pageSize));
    return {
      max_total_num_tokens: pools.maxTotalNumTokens,
      max_running_requests: pools.maxRunningRequests,
      pre_alloc_size: pools.preAllocSize,
      request_slots: pools.maxRunningRequests + pools.preAllocSize,
      kv_item_lens: itemLens(buffersOf(geometry.kv, pools, pageSize)),
      ...(geometry.stateType === "swa" && {
        full_tokens: pools.maxTotalNumTokens,
        swa_tokens: pools.swaTokens,
        state_item_lens,
      }),
      ...(geometry.stateType === "mamba" && {
        mamba_bytes_per_request: geometry.mambaBytes,
        max_mamba_cache_size: pools.maxMambaCacheSize,
        mamba_slots: pools.mambaSlots,
        mapping_rows: pools.mambaMapRows,
        state_item_lens,
      }),
    };
  }

  return (op, step) => {
    if (op === "size") return size(step.free_before, step.free_after);
    if (op !== "resolve_flags") throw new Error(`pool_sizing has no op "${op}"`);
    return {
      mem_fraction_static: args.memFractionStatic,
      chunked_prefill_size: args.chunkedPrefillSize,
      radix_cache: radixCache,
      overlap,
    };
  };
};
