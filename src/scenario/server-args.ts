import { type AttentionArgs, resolveAttention } from "./attention.js";
import type { ServerConfig, Speculation } from "./deployment.js";
import type { Launch } from "./launch.js";
import { defaultMemFraction, memoryTier } from "./mem-fraction.js";
import { type Parallelism, resolveParallelism } from "./parallelism.js";
import { prefillGraphTokens } from "./prefill-graphs.js";
import { resolveSpeculation } from "./speculation.js";

/** A server's flags once SGLang has applied its defaults, before the model loads. */
export interface ServerArgs {
  parallel: Parallelism;
  attention: AttentionArgs;
  speculation: Speculation | undefined;
  contextLen: number;
  memFractionStatic: number;
  /** Per DP rank. Not positive when chunking is off. */
  chunkedPrefillSize: number;
  maxPrefillTokens: number;
  /** Per DP rank. Undefined leaves it to the pool sizes. */
  requestLimit: number | undefined;
  cudaGraph: boolean;
  /** The most tokens of a rank's prompts that run under CUDA graphs; 0 for none. */
  prefillGraphTokens: number;
  loadBalanceMethod: ServerConfig["loadBalanceMethod"];
}

export function resolveArgs(launch: Launch): ServerArgs {
  const { flags } = launch;
  const parallel = resolveParallelism(launch);
  const attention = resolveAttention(launch);
  const batches = {
    chunkTokens: flags.number("chunked_prefill_size") ?? memoryTier(launch).chunkTokens,
    maxPrefillTokens: flags.number("max_prefill_tokens", 1) ?? 16_384,
    cudaGraph:
      !flags.has("disable_cuda_graph") &&
      !flags.has("disable_decode_cuda_graph") &&
      flags.text("cuda_graph_backend_decode") !== "disabled",
  };
  const contextLen = contextLength(launch);
  const fraction = flags.fraction("mem_fraction_static") ?? defaultMemFraction(launch, parallel, batches);
  const limit =
    flags.number("max_running_requests", 1) ?? (flags.has("speculative_algorithm") ? 48 : undefined);
  return {
    parallel,
    attention,
    speculation: resolveSpeculation(launch, attention.overlap),
    contextLen,
    // AITER's workspace grows with the context, and SGLang makes room for it even in an explicit fraction.
    memFractionStatic: attention.backend === "aiter" && contextLen > 8192 ? fraction * 0.85 : fraction,
    chunkedPrefillSize: Math.floor(batches.chunkTokens / parallel.attnDpSize),
    maxPrefillTokens: batches.maxPrefillTokens,
    requestLimit: limit === undefined ? undefined : Math.floor(limit / parallel.attnDpSize),
    cudaGraph: batches.cudaGraph,
    prefillGraphTokens: prefillGraphTokens(launch, parallel, batches.chunkTokens, attention.backend),
    loadBalanceMethod: loadBalanceMethod(launch),
  };
}

function contextLength({ flags, env, model }: Launch): number {
  const length = flags.number("context_length", 1) ?? model.context_len;
  if (length <= model.context_len || env.isOn("SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN", false))
    return length;
  // Overrides usually stretch the context, and have already made the verdict inconclusive.
  if (flags.has("json_model_override_args")) return length;
  return flags.refuse(
    "context_length",
    `${model.name} has a context of ${model.context_len} tokens. ` +
      "Lower it, or set SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN=1.",
  );
}

function loadBalanceMethod({ flags, role, behaviour }: Launch): ServerConfig["loadBalanceMethod"] {
  const method = flags.text("load_balance_method") ?? "auto";
  if (method === "follow_bootstrap_room" || method === "total_requests" || method === "total_tokens")
    return method;
  if (method === "decode_round_robin" && role === "decode") return "round_robin";
  const followsRoom = behaviour.sizing.roundRobinFollowsRoom || (method === "auto" && role === "prefill");
  return followsRoom ? "follow_bootstrap_room" : "round_robin";
}
