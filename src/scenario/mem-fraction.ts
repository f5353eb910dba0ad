import type { MemoryTier } from "../catalog/behaviour/sizing.js";
import { assert } from "../kernel/errors.js";
import { activeVision, type Launch } from "./launch.js";
import type { Parallelism } from "./parallelism.js";
import { prefillGraphMib } from "./prefill-graphs.js";

/** What the default memory fraction leaves room for. `chunkTokens` is not yet divided among DP ranks. */
export interface Batches {
  chunkTokens: number;
  maxPrefillTokens: number;
  cudaGraph: boolean;
}

export function memoryTier({ gpu, traits, behaviour: { sizing } }: Launch): MemoryTier {
  const fits = ({ belowMib = Infinity }: MemoryTier): boolean => gpu.memory_mib < belowMib;
  const tier = (traits.device === "npu" && sizing.npuMemoryTiers.find(fits)) || sizing.memoryTiers.find(fits);
  assert(tier, "the last memory tier must be open-ended");
  return tier;
}

/** `_handle_gpu_memory_settings` without `--mem-fraction-static`. */
export function defaultMemFraction(launch: Launch, parallel: Parallelism, batches: Batches): number {
  const { gpu, role, behaviour } = launch;
  const fraction = roundToThousandths(
    (gpu.memory_mib - reserveMib(launch, parallel, batches)) / gpu.memory_mib,
  );
  const vision = activeVision(launch);
  if (!vision || (role === "decode" && !behaviour.sizing.visionReserveOnDecode)) return fraction;
  const complexity = (vision.layers * vision.hidden_size * vision.hidden_size) / (24 * 1024 * 1024);
  return fraction * (0.95 * Math.max(0.8, Math.min(1.05, 1 - 0.1 * (complexity - 1))));
}

/** Python's `round(x, 3)`. Exact ties are the odd sixteenths, and go to the even digit. */
function roundToThousandths(value: number): number {
  if (Math.abs(value * 16) % 2 === 1) return (2 * Math.round(value * 500)) / 1000;
  return Number(value.toFixed(3));
}

function reserveMib(launch: Launch, parallel: Parallelism, batches: Batches): number {
  const { flags, gpu, role, behaviour } = launch;
  const { memoryReserve, speculationReserveMib } = behaviour.sizing;
  const tier = memoryTier(launch);
  const ranks = parallel.tpSize * parallel.ppSize;
  const speculation = flags.has("speculative_algorithm") ? speculationReserveMib : 0;
  if (memoryReserve === "flat") {
    const { reserveGib = 0, ranksPerGib = Infinity } = tier;
    return (reserveGib + ranks / ranksPerGib) * 1024 + speculation + (parallel.dpAttention ? 4096 : 0);
  }

  const graphBatch = largestGraphBatch(launch, parallel);
  // SGLang looks at the flag here, before it turns DP attention off for a single rank.
  const dpGraphs = flags.has("enable_dp_attention")
    ? graphBatch * parallel.dpSize * (graphBatch > 300 ? 4.5 : 3)
    : 0;
  const byRole = memoryReserve === "role";
  const promptTokens = batches.chunkTokens > 0 ? batches.chunkTokens : batches.maxPrefillTokens;
  const stepTokens =
    (flags.number("max_running_requests") ?? graphBatch) *
    (flags.number("speculative_num_draft_tokens", 0) || 1);
  const tokens = byRole && role === "decode" ? stepTokens : promptTokens;
  const decodesInGraphs = byRole && role !== "prefill" && batches.cudaGraph;
  let graphs = prefillGraphMib(launch, parallel, batches.chunkTokens);
  if (!byRole || decodesInGraphs) graphs += 2 * graphBatch;
  if (!byRole || role !== "prefill") graphs += dpGraphs;
  const dispatch = decodesInGraphs && flags.text("moe_a2a_backend") === "deepep" ? 2048 : 0;
  const reserve = 512 + 1.5 * Math.max(tokens, 2048) + graphs + 128 * ranks;
  return Math.max(reserve, gpu.memory_mib > 60 * 1024 ? 10 * 1024 : 0) + dispatch + speculation;
}

/** The decode batch sizes to capture, ascending, if the command lists them. */
export function givenGraphSizes({ flags }: Launch): number[] | undefined {
  return (flags.numbers("cuda_graph_bs_decode") ?? flags.numbers("cuda_graph_bs"))?.toSorted((a, b) => a - b);
}

export function largestGraphBatch(launch: Launch, { tpSize }: Parallelism): number {
  const { flags } = launch;
  return (
    givenGraphSizes(launch)?.at(-1) ??
    flags.number("cuda_graph_max_bs_decode", 0) ??
    flags.number("cuda_graph_max_bs", 0) ??
    memoryTier(launch).graphBatch[tpSize < 4 ? 0 : 1]
  );
}
