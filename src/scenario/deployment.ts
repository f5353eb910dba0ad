import type { Backend, Behaviour, Release } from "../catalog/behaviour.js";
import type { CodePath } from "../catalog/flags.js";
import type { Gpu } from "../catalog/gpus.js";
import type { ModelShape, WeightDtype } from "../catalog/models.js";
import type { PoolName } from "../kernel/pages.js";
import type { Execution } from "./execution.js";
import type { Role, RouterPolicy, ServerSpec } from "./scenario.js";

/** A scenario's servers with every default applied and every pool sized. */
export interface Deployment {
  release: Release;
  servers: ServerConfig[];
  router: RouterConfig;
  /** Features in force that pdsim does not model. Any entry rules out a clean verdict. */
  unmodelled: Unmodelled[];
  /** Estimates and defaults that the results rest on, one sentence each. */
  assumptions: string[];
}

export interface Unmodelled {
  /** As the user would write it: "--enable-hierarchical-cache on prefill". */
  feature: string;
  /** The paths that the feature replaces. Findings on them are withheld. */
  replaces: CodePath[];
}

export type { CodePath };

export interface RouterConfig {
  kind: "sglang" | "other";
  prefillPolicy: RouterPolicy;
  decodePolicy: RouterPolicy;
  /** 0 when probes are off. */
  healthCheckIntervalUs: number;
}

export type StateType = "none" | "swa" | "mamba" | "nsa";

/** `layers` buffers of one geometry, as one TP rank registers them. */
export interface BufferShape {
  part: "k" | "v" | "latent" | "indexer" | "conv" | "ssm" | "metadata";
  /** The pool whose indices address it. */
  pool: Exclude<PoolName, "request">;
  layers: number;
  /** Bytes of one token slot, state slot or metadata slot on this rank. */
  rowBytes: number;
  /** Rows per transfer item: the page size for paged pools, else 1. */
  rowsPerItem: number;
  /** Items in one buffer, padding included. */
  items: number;
  /** How many distinct pieces the TP ranks hold: 1 when each has a full copy, fewer than the ranks when heads are replicated. */
  shards: number;
  /** Bytes on this rank of each part of a row that is split across ranks on its own: query, key and value for `conv`, else just `[rowBytes]`. */
  blockBytes: number[];
  /** SGLang's `state_dim_per_tensor`, for Mamba state. */
  sliceDim?: number;
  /** It belongs to the draft model, whose pool shares the target's indices. */
  draft?: boolean;
}

/** EAGLE with the model's own draft layer, and one candidate a step. */
export interface Speculation {
  /** `--speculative-num-draft-tokens`: those that one step verifies. */
  draftTokens: number;
  draftLayers: number;
  /** The mean number of tokens that a step gives each request. */
  acceptLength: number;
  /** Slots of rejected drafts stay with the request (SGLang's V2 worker), instead of being freed after each step. */
  keepsSlots: boolean;
}

/** How a colocated server's `new_token_ratio` falls while no request is retracted. */
export interface RatioSchedule {
  initial: number;
  floor: number;
  decaySteps: number;
}

/** Parameters of one group that one rank holds. */
export interface WeightShard {
  params: number;
  bytes: number;
  dtype: WeightDtype;
}

/** One rank's weights, grouped by the tokens that pass through them. */
export interface RankWeights {
  /** Sees only the tokens of its own DP-attention rank. */
  local: WeightShard;
  /** Sees the tokens of all ranks that step together. */
  dense: WeightShard;
  experts: WeightShard;
  /** Sees one token a request. */
  head: WeightShard;
  /** With the input embedding and any vision tower, which a text step hardly reads. */
  totalBytes: number;
}

/** One DP rank's pools. */
export interface PoolSizes {
  maxTotalNumTokens: number;
  /** 0 without a sliding-window pool. */
  swaTokens: number;
  maxRunningRequests: number;
  preAllocSize: number;
  metadataSlots: number;
  /** The Mamba slots in the memory budget, as the flag of this name resolves. */
  maxMambaCacheSize: number;
  /** Those really allocated, which on decode is another number. 0 without Mamba state. */
  mambaSlots: number;
  /** Rows of `req_index_to_mamba_index_mapping`. */
  mambaMapRows: number;
}

/** Pool sizes and limits are per DP rank. */
export interface ServerConfig extends PoolSizes {
  spec: ServerSpec;
  role: Role;
  count: number;
  model: ModelShape;
  gpu: Gpu;
  backend: Backend;
  behaviour: Behaviour;

  tpSize: number;
  dpSize: number;
  dpAttention: boolean;
  attnTpSize: number;
  ppSize: number;
  /** Tokens travel to their experts by all-to-all, instead of an all-reduce after each block. */
  expertAllToAll: boolean;
  execution: Execution;
  weights: RankWeights;
  loadBalanceMethod: "round_robin" | "follow_bootstrap_room" | "total_requests" | "total_tokens";

  pageSize: number;
  /** The string that the handshake compares. */
  kvCacheDtype: string;
  memFractionStatic: number;
  /** The "avail mem" readings that sized the pools, given or estimated. */
  memory: { beforeWeightsGib: number; afterWeightsGib: number; estimated: boolean };
  contextLen: number;
  slidingWindow: number;
  maxReqLen: number;
  mambaExtraBuffer: boolean;
  /** While decoding, the extra buffer saves a state every so many tokens. */
  mambaTrackInterval: number;
  /** Width of the slot indices that the allocator returns, and the widths that the device's cache operator accepts. */
  slotIndexBits: 32 | 64;
  acceptedSlotIndexBits: readonly (32 | 64)[];

  isMla: boolean;
  totalKvHeads: number;
  stateType: StateType;
  /** In registration order: K before V, convolution state before recurrent state. */
  kvBuffers: BufferShape[];
  stateBuffers: BufferShape[];
  auxBuffers: BufferShape[];

  overlap: boolean;
  /** Page indices reach the host, and so the other side, only once the batch in flight has ended. */
  waitsForBatchInFlight: boolean;
  /** Undefined when it is off, or of a kind that is not modelled. */
  speculation: Speculation | undefined;
  radixCache: boolean;
  /** Infinity when chunking is off. */
  chunkedPrefillSize: number;
  maxPrefillTokens: number;
  /** Infinity when unset. */
  prefillMaxRequests: number;
  reservedDecodeTokens: number;
  /** What the host pool for retracted requests holds, in a release that has one. */
  hostPoolTokens: number;
  clipMaxNewTokens: number;
  newTokenRatio: RatioSchedule;
  /** A batch of prompts also takes the running requests a step further. */
  mixedChunk: boolean;
  /** While one DP-attention rank runs prompts, the others do not decode. */
  ranksSharePhase: boolean;
  pollingInterval: number;
  skipServerWarmup: boolean;
  /** Whether `/health` runs a one-token request. */
  healthGenerates: boolean;
  strictIdleCheck: boolean;

  bootstrapTimeoutUs: number;
  waitingTimeoutUs: number;
  heartbeatIntervalUs: number;
  heartbeatMaxFailures: number;
  /** Mooncake's transfer queues, one thread each. */
  transferQueues: number;
  /** Mooncake sends a request's metadata on the socket that carries its status, instead of writing it. */
  metadataOverTcp: boolean;
  /** How long the transfer library waits for one write. Infinity where it has no limit. */
  writeTimeoutUs: number;
}

export function gpusOfWorker({ attnTpSize, dpSize, ppSize }: ServerConfig): number {
  return attnTpSize * dpSize * ppSize;
}

export function gpusOf({ servers }: Deployment): number {
  return servers.reduce((sum, server) => sum + server.count * gpusOfWorker(server), 0);
}

/** Whether the router chooses among prefill workers by a load that leaves out the streams which wait there. */
export function routesBlindly({ servers, router }: Deployment): boolean {
  const prefills = servers.filter(({ role }) => role === "prefill");
  return (
    router.kind === "sglang" &&
    router.prefillPolicy === "cache_aware" &&
    prefills.reduce((sum, { count }) => sum + count, 0) > 1 &&
    !prefills[0].behaviour.router.drainsPrefillApart
  );
}
