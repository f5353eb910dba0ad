import type { PrefillGraphObstacle } from "../catalog/behaviour/sizing.js";
import { activeVision, type Launch } from "./launch.js";
import type { Parallelism } from "./parallelism.js";

/** The default limit with MLA, and with DeepEP. */
const SMALL_GRAPH_TOKENS = 2048;
/** Token counts at which graphs are captured: [first, last, step]. */
const GRAPH_SIZES = [
  [4, 32, 4],
  [48, 256, 16],
  [288, 512, 32],
  [576, 1024, 64],
  [1280, 4096, 256],
  [4608, Infinity, 512],
];

/** A user who asks for prefill graphs by name gets them whatever stands in the way. */
function isEnforced({ flags }: Launch): boolean {
  return flags.has("cuda_graph_backend_prefill") || flags.has("enforce_piecewise_cuda_graph");
}

/** `_handle_piecewise_cuda_graph`, and later `_apply_cuda_graph_compatibility`. */
function capturesPrefill(launch: Launch, parallel: Parallelism): boolean {
  const { flags, model, role, traits, gpu } = launch;
  const { prefillGraphObstacles, prefillGraphArchitectures } = launch.behaviour.sizing;
  if (role === "decode" || flags.text("cuda_graph_backend_prefill") === "disabled") return false;
  if (isEnforced(launch)) return true;
  const listed = prefillGraphArchitectures[model.architecture ?? ""];
  const applies: Record<PrefillGraphObstacle, unknown> = {
    always: true,
    "disable-cuda-graph": flags.has("disable_cuda_graph"),
    disaggregation: role === "prefill",
    speculation: flags.has("speculative_algorithm"),
    "dp-attention": flags.has("enable_dp_attention"),
    pipeline: parallel.ppSize > 1,
    "all-to-all": parallel.expertAllToAll,
    mla: model.mla,
    "dense-mla": model.mla && !model.indexer,
    vision: !listed && activeVision(launch),
  };
  return !(
    flags.has("disable_prefill_cuda_graph") ||
    flags.has("disable_piecewise_cuda_graph") ||
    traits.device === "npu" ||
    gpu.family === "cdna" ||
    listed === false ||
    prefillGraphObstacles.some((obstacle) => applies[obstacle])
  );
}

/** `_apply_deepep_adjustments`, in the releases whose graphs can hold an all-to-all. */
function capturesDeepEp({ flags, behaviour }: Launch): boolean {
  return (
    flags.text("moe_a2a_backend") === "deepep" &&
    !behaviour.sizing.prefillGraphObstacles.includes("all-to-all")
  );
}

/** Not positive when chunking is off. */
function largestGraphTokens(launch: Launch, chunkTokens: number): number {
  const { flags, model } = launch;
  const given = flags.number("cuda_graph_max_bs_prefill") ?? flags.number("piecewise_cuda_graph_max_tokens");
  if (given !== undefined) return given;
  if (capturesDeepEp(launch)) return SMALL_GRAPH_TOKENS;
  return Math.min(model.mla ? SMALL_GRAPH_TOKENS : chunkTokens, flags.number("max_total_tokens") ?? Infinity);
}

/** What the default memory fraction sets aside for them. */
export function prefillGraphMib(launch: Launch, parallel: Parallelism, chunkTokens: number): number {
  if (!capturesPrefill(launch, parallel)) return 0;
  const dispatch = capturesDeepEp(launch) ? 1024 : 0;
  if (launch.model.mla) return 1536 + dispatch;
  const largest = largestGraphTokens(launch, chunkTokens);
  let graphs = 0;
  for (const [first, last, step] of GRAPH_SIZES) {
    if (largest >= first) graphs += Math.floor((Math.min(largest, last) - first) / step) + 1;
  }
  return 8 * graphs + dispatch;
}

/** The most tokens of a rank's prompts that run under CUDA graphs; 0 for none. */
export function prefillGraphTokens(
  launch: Launch,
  parallel: Parallelism,
  chunkTokens: number,
  attentionBackend: string | undefined,
): number {
  const { flags, model, behaviour } = launch;
  const backend = flags.text("prefill_attention_backend") ?? attentionBackend;
  const listed = behaviour.sizing.trtllmMlaEagerArchitectures.includes(model.architecture ?? "");
  // `_disable_prefill_cuda_graph_for_deepseek_trtllm_mla` comes after memory has been set aside for them.
  if (listed && backend === "trtllm_mla" && !isEnforced(launch)) return 0;
  return capturesPrefill(launch, parallel) ? Math.max(0, largestGraphTokens(launch, chunkTokens)) : 0;
}
