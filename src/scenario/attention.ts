import { findArchitecture } from "../catalog/architectures.js";
import type { Launch } from "./launch.js";
import { LIMITS } from "./limits.js";
import { overlapUnderSpeculation } from "./speculation.js";

/** Settings that the model and the attention backend decide between them. */
export interface AttentionArgs {
  /** Undefined for a default that alters no size. */
  backend: string | undefined;
  pageSize: number;
  kvCacheDtype: string;
  radixCache: boolean;
  overlap: boolean;
  mambaExtraBuffer: boolean;
}

/** `args` while a page size may still be unset. */
type Draft = Omit<AttentionArgs, "pageSize"> & { pageSize: number | undefined };

const MAMBA_STRATEGY_FLAGS = ["mamba_radix_cache_strategy", "mamba_scheduler_strategy"] as const;

/** Follows `ServerArgs.__post_init__`, whose order matters: each step sees only what came before. */
export function resolveAttention(launch: Launch): AttentionArgs {
  const { flags, role, model, traits, behaviour } = launch;
  const prefillBackend = flags.text("prefill_attention_backend");
  const isShared = prefillBackend !== undefined && prefillBackend === flags.text("decode_attention_backend");
  const args: Draft = {
    backend: isShared ? prefillBackend : flags.text("attention_backend"),
    pageSize: flags.number("page_size", 1, LIMITS.pageSize),
    kvCacheDtype: flags.text("kv_cache_dtype") ?? "auto",
    radixCache: !flags.has("disable_radix_cache") && !(role === "decode" && behaviour.sizing.pdResolvesFirst),
    overlap: !flags.has("disable_overlap_schedule"),
    mambaExtraBuffer: false,
  };

  if (traits.device === "npu") applyNpuDefaults(launch, args);
  if (model.layout === "dsa") applyDsaRules(launch, args);
  if (model.layout === "mamba") applyMambaRules(launch, args);
  args.backend ??= defaultBackend(launch);
  const pageSize = backendPageSize(launch, args) ?? 1;

  // The model runner decides these two, after the page size is fixed.
  if (traits.device === "npu") args.backend ??= "ascend";
  if (args.kvCacheDtype === "auto" && model.fp8_kv) args.kvCacheDtype = "fp8_e4m3";
  return {
    backend: args.backend,
    pageSize,
    kvCacheDtype: args.kvCacheDtype,
    radixCache: args.radixCache && role !== "decode",
    overlap: overlapUnderSpeculation(launch, args.overlap) && (flags.number("pp_size") ?? 1) === 1,
    mambaExtraBuffer: args.mambaExtraBuffer,
  };
}

function applyNpuDefaults({ behaviour: { sizing } }: Launch, args: Draft): void {
  if (sizing.npuBackendBeforePageSize && (args.backend === undefined || sizing.npuForcesBackend)) {
    args.backend = "ascend";
  }
  if (args.backend === "ascend") args.pageSize ??= 128;
}

function applyDsaRules({ flags, traits: { dsa } }: Launch, args: Draft): void {
  if (!dsa) return;
  args.backend ??= "nsa";
  args.pageSize = dsa.page_size;
  if (args.kvCacheDtype === "auto") args.kvCacheDtype = dsa.kv_cache_dtype;
  if (args.kvCacheDtype === "bf16") args.kvCacheDtype = "bfloat16";
  if (args.kvCacheDtype === "fp8_e5m2") {
    flags.refuse("kv_cache_dtype", "sparse attention does not support it. Use bfloat16 or fp8_e4m3.");
  }
}

function applyMambaRules(launch: Launch, args: Draft): void {
  const { flags, role, behaviour } = launch;
  const { mambaStrategy, mambaBackendSetsPageSize } = behaviour.sizing;
  const strategy = flags.text(MAMBA_STRATEGY_FLAGS[0]) ?? flags.text(MAMBA_STRATEGY_FLAGS[1]) ?? "auto";
  const asksForBuffer = strategy.startsWith("extra_buffer");

  if (args.backend === undefined && defaultBackend(launch) === "trtllm_mha") {
    // That backend needs pages, which a radix cache without the extra buffer cannot have.
    const takesPages = asksForBuffer || !args.radixCache || flags.has("speculative_algorithm");
    args.backend = takesPages ? "trtllm_mha" : "triton";
    if (mambaBackendSetsPageSize) args.pageSize = takesPages ? 64 : 1;
  }

  if (!args.radixCache) {
    if (!asksForBuffer || mambaStrategy === "extra-buffer") return;
    const reason = role === "decode" ? "decode has none" : "--disable-radix-cache turns it off";
    flags.refuse(MAMBA_STRATEGY_FLAGS, `it needs the radix cache, and ${reason}. Use no_buffer.`);
  }
  const wantsBuffer = args.overlap || (args.pageSize ?? 1) > 1;
  args.mambaExtraBuffer =
    asksForBuffer || (mambaStrategy === "extra-buffer" && strategy === "auto" && wantsBuffer);
  if (args.mambaExtraBuffer) return;

  if (mambaStrategy !== "extra-buffer" && flags.has("speculative_algorithm")) {
    // On ROCm the releases that correct the page size drop the cache too, instead of refusing.
    args.radixCache = launch.gpu.family !== "cdna" || mambaStrategy === "no-buffer";
    if (!args.radixCache) return;
    flags.refuse(
      "speculative_algorithm",
      "a Mamba radix cache needs the extra buffer for it. Add --disable-radix-cache or --mamba-scheduler-strategy extra_buffer.",
    );
  }
  if (mambaStrategy === "extra-buffer" && args.overlap) {
    flags.refuse(
      MAMBA_STRATEGY_FLAGS,
      "it cannot overlap. Add --disable-overlap-schedule, or use extra_buffer.",
    );
  }
  if (mambaStrategy === "no-buffer-resets-page-size") args.pageSize = 1;
  // Only one of the two survives: with a backend that needs pages, overlap does.
  args.overlap = args.backend === "trtllm_mha" && mambaStrategy !== "extra-buffer";
  args.radixCache = !args.overlap;
}

function defaultBackend({ model, gpu, flags, behaviour }: Launch): string | undefined {
  const defaults = behaviour.sizing.defaultBackends[gpu.family];
  if (findArchitecture(model.architecture)?.triton_attention && gpu.family !== "blackwell") return "triton";
  if (!model.mla) return defaults?.mha;
  const isSplit = flags.has("prefill_attention_backend") || flags.has("decode_attention_backend");
  return isSplit ? undefined : defaults?.mla;
}

function backendPageSize(
  { flags, gpu, model, behaviour: { sizing } }: Launch,
  args: Draft,
): number | undefined {
  const prefill = flags.text("prefill_attention_backend");
  const decode = flags.text("decode_attention_backend");
  let pageSize = args.pageSize;
  for (const sizes of [
    args.backend && (sizing.decodePageSizes[args.backend] ?? sizing.pageSizes[args.backend]),
    decode && (sizing.decodePageSizes[decode] ?? sizing.pageSizes[decode]),
    prefill && sizing.pageSizes[prefill],
  ]) {
    if (sizes && !sizes.includes(pageSize ?? 0)) pageSize = sizes[0];
  }
  return prefill === "fa4" && !model.mla && gpu.family === "blackwell" ? 128 : pageSize;
}
