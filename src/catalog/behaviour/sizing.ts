/** Defaults for devices with less memory than `belowMib`, or for all the rest. */
export interface MemoryTier {
  belowMib?: number;
  chunkTokens: number;
  /** The largest CUDA graph batch, for TP below 4 and from 4. */
  graphBatch: readonly [number, number];
  /** The `flat` reserve: this much, and one GiB more for every `ranksPerGib` ranks. */
  reserveGib?: number;
  ranksPerGib?: number;
}

export type PrefillGraphObstacle =
  | "always"
  | "disable-cuda-graph"
  | "disaggregation"
  | "speculation"
  | "dp-attention"
  | "pipeline"
  | "all-to-all"
  | "mla"
  | "dense-mla"
  | "vision";

/** How flags get their defaults and pools their sizes. */
export interface SizingBehaviour {
  memoryTiers: readonly MemoryTier[];
  /** Tried first on an NPU. */
  npuMemoryTiers: readonly MemoryTier[];
  /** What the default memory fraction leaves room for: a tier's figure, chunks and graphs, or only those of the server's role. */
  memoryReserve: "flat" | "batch" | "role";
  speculationReserveMib: number;
  /** A vision tower lowers decode's default memory fraction too. */
  visionReserveOnDecode: boolean;
  /** Taken from a multimodal model's KV budget for cached embeddings. */
  visionCacheMib: number;

  /** What turns CUDA graphs for prompts off. */
  prefillGraphObstacles: readonly PrefillGraphObstacle[];
  /** Architectures that never get them (false), or that do despite a vision tower (true). */
  prefillGraphArchitectures: Readonly<Record<string, boolean | undefined>>;
  /** Those that lose them on the `trtllm_mla` backend. */
  trtllmMlaEagerArchitectures: readonly string[];

  /** By GPU family, the default attention backends that alter a size. */
  defaultBackends: Readonly<Record<string, { mha?: string; mla?: string } | undefined>>;
  /** The page sizes that an attention backend takes. Any other is replaced by the first. */
  pageSizes: Readonly<Record<string, readonly number[] | undefined>>;
  /** The same, for backends that are not checked when only `--prefill-attention-backend` names them. */
  decodePageSizes: Readonly<Record<string, readonly number[] | undefined>>;
  /** An NPU's attention backend is chosen before the page size that depends on it. */
  npuBackendBeforePageSize: boolean;
  /** An NPU uses the `ascend` attention backend whatever the flags say. */
  npuForcesBackend: boolean;
  /** The NPU's pool casts slot indices to the 32 bits that its cache operator needs. */
  npuCastsSlotIndices: boolean;
  /** In a PD server, `round_robin` picks the DP rank by bootstrap room. */
  roundRobinFollowsRoom: boolean;

  /** Decode loses its radix cache before model rules look at it, so Mamba decode keeps overlap. */
  pdResolvesFirst: boolean;
  /** What `auto` means for a Mamba radix cache, and whether `no_buffer` corrects the page size or refuses it. */
  mambaStrategy: "no-buffer" | "no-buffer-resets-page-size" | "extra-buffer";
  /** Where a Mamba model's default backend depends on the GPU family, it also overrides the page size. */
  mambaBackendSetsPageSize: boolean;
  /** Decode has at most, or at least, as many Mamba slots as its request slots need. */
  decodeMambaSlots: "capped" | "covering";
  /** The request-to-Mamba map has a row for every request slot, not one per state slot. */
  mambaMapCoversSlots: boolean;
  /** The budget counts the Mamba padding slot, and the scales stored beside FP8 DSA latents. */
  budgetsMambaPadding: boolean;
  budgetsPackedDsa: boolean;

  /** Architectures with window layers that still keep every layer in one pool. */
  uniformPoolArchitectures: readonly string[];
  /** A plain MHA pool allocates V at `v_head_dim`, not at `head_dim`. */
  mhaPoolKeepsVDim: boolean;
  /** Whether the full and window pools divide a token count, or the bytes with the token cap on the full pool. */
  swaSplit: "tokens" | "bytes";
  /** Tokens a request keeps behind its window between evictions. Above 0, a request limit without a radix cache sizes the window pool. */
  swaTrailingTokens: number;
  swaMustHoldWindow: boolean;
  /** The window pool also bounds a request's length. */
  swaLimitsLength: boolean;

  /** Whether speculation overlaps: as `SGLANG_ENABLE_SPEC_V2` says, with that off or on by default, or like any step. */
  speculationOverlap: "never" | "opt-in" | "opt-out" | "always";
  /** Draft slots stay with a request from step to step even without overlap. */
  alwaysKeepsDraftSlots: boolean;
  /** A token's bytes include the draft layers'. */
  budgetsDraftLayers: boolean;
  /** Mamba states for draft tokens are set aside for the request limit as given, or as the state slots cap it. */
  mambaDraftStates: "given-limit" | "capped-limit";
  /** On CUDA, what the scheduler's own device work waits for: nothing, the whole batch in flight, or only a decode graph's reads. */
  warBarrier: "none" | "whole-batch" | "graph-reads";

  /** What bounds an explicit `--max-running-requests`. */
  requestLimitCap: "none" | "estimate" | "half-pool";
  /** Decode's extra request slots: twice a resolved limit of at most 32, else none or a variable's value; or a flag. */
  preAllocSlots: "small-limit" | "small-limit-or-variable" | "flag";
}
