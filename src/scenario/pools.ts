import { ceilToPage, floorToPage, isPaged } from "../kernel/pages.js";
import type { BufferShape, PoolSizes, ServerConfig } from "./deployment.js";
import type { Geometry, Row } from "./geometry.js";
import { activeVision, type Launch } from "./launch.js";
import type { ServerArgs } from "./server-args.js";
import { GIB } from "./weights.js";

export type Shortage = "not_enough_memory" | "no_request_slots";

/** Sizes the pools as the model runner does, keeping the order of its floating-point operations. */
export function sizePools(
  launch: Launch,
  args: ServerArgs,
  geometry: Geometry,
  memory: ServerConfig["memory"],
): PoolSizes | Shortage {
  const { sizing, memory: allocation } = launch.behaviour;
  let restGib = memory.afterWeightsGib - memory.beforeWeightsGib * (1 - args.memFractionStatic);
  if (activeVision(launch)) restGib -= sizing.visionCacheMib / 1024;

  const hasMamba = geometry.mambaBytes > 0;
  // Verifying keeps a Mamba state for every draft token of every running request.
  const draftGib = ((args.speculation?.draftTokens ?? 0) * geometry.mambaBytes) / GIB;
  const limit = args.requestLimit ?? 0;
  if (sizing.mambaDraftStates === "given-limit") restGib -= limit * draftGib;
  const maxMambaCacheSize = hasMamba ? budgetMambaSlots(launch, args, geometry, restGib) : 0;
  const mambaLimit = hasMamba ? Math.floor(maxMambaCacheSize / mambaSlotsPerRequest(args)) : Infinity;
  const padding = sizing.budgetsMambaPadding ? 1 : 0;
  if (sizing.mambaDraftStates === "capped-limit")
    restGib -= (Math.min(limit, mambaLimit) + padding) * draftGib;
  restGib -= ((maxMambaCacheSize + padding) * geometry.mambaBytes) / GIB;

  const [maxTotalNumTokens, swaTokens] = tokenPools(launch, args, geometry, Math.trunc(restGib * GIB));
  if (maxTotalNumTokens <= 0) return "not_enough_memory";

  const maxRunningRequests = Math.min(requestLimit(launch, args, maxTotalNumTokens), mambaLimit);
  if (maxRunningRequests <= 0) return "no_request_slots";

  const preAllocSize = extraRequestSlots(launch, args, maxRunningRequests);
  const requestSlots = maxRunningRequests + preAllocSize;
  const mambaSlots = hasMamba ? allocatedMambaSlots(launch, maxMambaCacheSize, requestSlots) : 0;
  return {
    maxTotalNumTokens,
    swaTokens,
    maxRunningRequests,
    preAllocSize,
    metadataSlots: 2 * maxRunningRequests,
    maxMambaCacheSize,
    mambaSlots,
    mambaMapRows:
      hasMamba && sizing.mambaMapCoversSlots ? allocation.firstRequestSlot + requestSlots : mambaSlots,
  };
}

function budgetMambaSlots(
  launch: Launch,
  args: ServerArgs,
  { mambaBytes }: Geometry,
  restGib: number,
): number {
  const { flags, behaviour } = launch;
  const given = flags.number("max_mamba_cache_size", 1);
  if (given !== undefined) return Math.floor(given / args.parallel.attnDpSize);
  if (!args.attention.radixCache && args.requestLimit !== undefined) return args.requestLimit;
  const ratio = flags.number("mamba_full_memory_ratio", 0) ?? 0.9;
  const { mambaDraftStates, budgetsMambaPadding } = behaviour.sizing;
  const drafts = mambaDraftStates === "capped-limit" ? (args.speculation?.draftTokens ?? 0) : 0;
  const states =
    (((restGib * ratio) / (1 + ratio)) * GIB) / mambaBytes - (budgetsMambaPadding ? 1 + drafts : 0);
  return Math.max(0, Math.floor(states / (1 + drafts / mambaSlotsPerRequest(args))));
}

/** A radix cache needs room for saved states beside each running one. */
export function mambaSlotsPerRequest({ attention }: ServerArgs): number {
  if (!attention.radixCache) return 1;
  if (!attention.mambaExtraBuffer) return 3;
  return attention.overlap ? 5 : 4;
}

export function allocatedMambaSlots(
  { role, behaviour }: Pick<Launch, "role" | "behaviour">,
  budgeted: number,
  requestSlots: number,
): number {
  if (role !== "decode") return budgeted;
  const isCapped = behaviour.sizing.decodeMambaSlots === "capped";
  return isCapped ? Math.min(budgeted, requestSlots) : Math.max(budgeted, requestSlots);
}

function tokenPools(launch: Launch, args: ServerArgs, geometry: Geometry, bytes: number): [number, number] {
  const { flags, behaviour } = launch;
  const { pageSize, radixCache } = args.attention;
  const { cellBytes, swaCellBytes } = geometry;
  const cap = flags.number("max_total_tokens", 1) ?? Infinity;
  const ratio = flags.fraction("swa_full_tokens_ratio") ?? 0.8;
  const tokensIn = (budget: number, cell: number): number =>
    floorToPage(Math.min(Math.floor(budget / cell), cap), pageSize);
  if (swaCellBytes === 0) return [tokensIn(bytes, cellBytes), 0];

  if (behaviour.sizing.swaTrailingTokens > 0 && !radixCache && args.requestLimit !== undefined) {
    const window = windowTokensFor(launch, args, geometry, args.requestLimit);
    const fullBytes = bytes - window * swaCellBytes;
    const isCapped = cap < floorToPage(fullBytes / cellBytes, pageSize);
    return [tokensIn(fullBytes, cellBytes), isCapped ? floorToPage(Math.min(window, cap), pageSize) : window];
  }

  const swaLayers = geometry.state[0].layers;
  const blended = cellBytes + ratio * (swaCellBytes / swaLayers) * swaLayers;
  const both = cellBytes + swaCellBytes;
  const full =
    behaviour.sizing.swaSplit === "bytes"
      ? tokensIn(bytes, blended)
      : floorToPage(Math.trunc((tokensIn(bytes, both) * both) / blended), pageSize);
  return [full, floorToPage(Math.trunc(full * ratio), pageSize)];
}

/** `SWAChunkCapPoolConfigurator`: a window for each request, and room for those arriving. */
function windowTokensFor(
  launch: Launch,
  args: ServerArgs,
  { slidingWindow }: Geometry,
  requests: number,
): number {
  const { pageSize, overlap } = args.attention;
  const drafts = args.speculation?.draftTokens;
  const trailing = launch.behaviour.sizing.swaTrailingTokens * (drafts ?? 1) + pageSize;
  const stepTokens = drafts && overlap ? 2 * drafts : ceilToPage(drafts ?? 1, pageSize);
  const running = requests * (slidingWindow + trailing + stepTokens);
  const arriving =
    launch.role === "decode"
      ? (slidingWindow + pageSize) * extraRequestSlots(launch, args, requests)
      : (overlap ? 2 : 1) * args.chunkedPrefillSize + pageSize;
  return ceilToPage(running + arriving, pageSize);
}

function requestLimit(
  { behaviour }: Launch,
  { requestLimit: given, contextLen }: ServerArgs,
  tokens: number,
): number {
  const estimate = Math.max(Math.min(Math.trunc((tokens / contextLen) * 512), 4096), 2048);
  const halfPool = Math.floor(tokens / 2);
  if (given === undefined) return Math.min(estimate, halfPool);
  const cap = behaviour.sizing.requestLimitCap;
  return cap === "none" ? given : Math.min(given, cap === "estimate" ? estimate : halfPool);
}

function extraRequestSlots(
  { role, flags, env, behaviour }: Launch,
  args: ServerArgs,
  running: number,
): number {
  if (role !== "decode") return 0;
  const rule = behaviour.sizing.preAllocSlots;
  if (rule === "flag") {
    // Decided before the pools exist, from the flag divided by any kind of DP.
    const perWorker = Math.floor((flags.number("max_running_requests") ?? Infinity) / args.parallel.dpSize);
    return flags.number("disaggregation_decode_extra_slots", 0) ?? (perWorker <= 32 ? 2 * perWorker : 0);
  }
  if (running <= 32) return 2 * running;
  return rule === "small-limit" ? 0 : env.integer("SGLANG_DISAGGREGATION_NUM_PRE_ALLOCATE_REQS", 0);
}

/** Gives rows their pool's size. Token and Mamba pools have one item of padding, at index 0. */
export function buffersOf(rows: readonly Row[], pools: PoolSizes, pageSize: number): BufferShape[] {
  return rows.map(({ part, pool, layers, rowBytes, shards, blockBytes, sliceDim, draft }) => {
    const tokens = pool === "swa" ? pools.swaTokens : pools.maxTotalNumTokens;
    const slots = pool === "mamba" ? pools.mambaSlots + 1 : pools.metadataSlots;
    const items = isPaged(pool) ? tokens / pageSize + 1 : slots;
    return {
      part,
      pool,
      layers,
      rowBytes,
      rowsPerItem: isPaged(pool) ? pageSize : 1,
      items,
      shards,
      blockBytes,
      sliceDim,
      draft,
    };
  });
}
