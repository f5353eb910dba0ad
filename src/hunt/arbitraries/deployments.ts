import * as fc from "fast-check";
import { compact } from "../../kernel/collections.js";
import type { Role, Scenario, ServerSpec } from "../../scenario/scenario.js";
import type { Swarm } from "../swarm.js";
import { ABSENT, FRACTION, maybe } from "./common.js";
import { modelArbitrary } from "./models.js";

/** Sparse attention and the NPU choose their own page sizes. */
const DSA_PAGE_SIZE = 64;
const NPU_PAGE_SIZE = 128;
const LEAST_POOL_TOKENS = 48;

/** What both sides have alike, unless the swarm sets them apart. */
interface Common {
  pageSize: number;
  /** Whether the page size is left to SGLang's default. */
  defaultPage: boolean;
  pages: number;
  tpSize: number;
  timeoutS: number;
  /** Absent without speculation. */
  draftSteps: number | undefined;
  /** Whether prefill does without the draft model. */
  decodeDraftsAlone: boolean | undefined;
}

type Side = (common: Common) => ServerSpec;

function sideArbitrary(role: Role, { features, backend, layout }: Swarm): fc.Arbitrary<Side> {
  const prefill = role === "prefill";
  const options = features.has("scheduler-options");
  const apart = features.has("unequal-settings");
  return fc
    .record({
      count: maybe(features.has("workers"), 2),
      tp: features.has("unequal-tp") ? fc.constantFrom(1, 2, 4) : maybe<number>(false),
      dp: maybe(features.has("dp"), "attention", "attention", "plain"),
      balance: maybe(features.has("dp"), "round_robin", "total_requests"),
      pp: maybe(features.has("pp") && prefill, 2, 2, 3),
      poolScale: maybe(features.has("unequal-pools"), 0.5, 2, 4),
      running: features.has("few-slots") ? fc.integer({ min: 1, max: 3 }) : fc.constantFrom(4, 8, 40),
      // Some pools are sized differently without it.
      noLimit: maybe(!features.has("few-slots"), true),
      chunkPages: maybe(prefill && features.has("small-chunks"), 1, 1, 2, 3),
      reserve: FRACTION,
      swaRatio: maybe(layout === "swa", 0.4, 0.6, 1),
      specV2: maybe(features.has("speculation"), "0", "1"),
      mambaPerRequest: fc.constantFrom(5, 5, 3),
      mambaSpare: fc.constantFrom(0, 0, 1, 8),
      noOverlap: maybe(options, true),
      noRadix: maybe(options, true),
      batchTokens: maybe(options && prefill, 1, 16),
      noWarmup: maybe(options, true),
      polling: maybe(options && !prefill, 2, 3),
      dtype: maybe(apart, "fp8_e4m3"),
      pageScale: maybe(apart, 1, 2),
      shortContext: maybe(apart, true),
      packed: maybe(features.has("transport-options"), "packed" as const),
      socketLimit: maybe(features.has("transport-options") && !prefill, 1, 2, 4),
      memoryPool: maybe(features.has("transport-options") && prefill && backend === "mooncake", "NVLINK"),
    })
    .map((choice) => (common) => {
      const pageSize = common.pageSize * (choice.pageScale ?? 1);
      const tokens = Math.max(LEAST_POOL_TOKENS, common.pages * common.pageSize) * (choice.poolScale ?? 1);
      const attnDp = choice.dp === "attention" ? 2 : 1;
      const draftSteps = prefill && common.decodeDraftsAlone ? undefined : common.draftSteps;
      // A Mamba tree cannot have pages or drafts in every release, and decode has no tree anyway.
      const noRadix = choice.noRadix ?? (layout === "mamba" && (pageSize > 1 || draftSteps !== undefined));
      const radix = prefill && !noRadix;
      const tpSize = (choice.tp ?? common.tpSize) * attnDp;
      const chunkTokens = choice.chunkPages && choice.chunkPages * Math.max(pageSize, 4) * attnDp;
      const flags = compact({
        disaggregation_transfer_backend: backend,
        page_size: common.defaultPage ? undefined : pageSize,
        max_total_tokens: tokens,
        max_running_requests: choice.noLimit ? undefined : choice.running * attnDp,
        tp_size: tpSize > 1 ? tpSize : undefined,
        dp_size: choice.dp && 2,
        enable_dp_attention: attnDp > 1 || undefined,
        load_balance_method: choice.dp && choice.balance,
        pp_size: draftSteps ? undefined : choice.pp,
        chunked_prefill_size: chunkTokens,
        max_prefill_tokens: choice.batchTokens,
        // The default of 512 would be more than the whole pool.
        num_reserved_decode_tokens: prefill ? undefined : Math.floor(choice.reserve ** 3 * (tokens / 4)),
        swa_full_tokens_ratio: choice.swaRatio,
        max_mamba_cache_size:
          layout === "mamba"
            ? (choice.running * (radix ? choice.mambaPerRequest : 1) + choice.mambaSpare) * attnDp
            : undefined,
        disable_overlap_schedule: choice.noOverlap,
        disable_radix_cache: noRadix || undefined,
        speculative_algorithm: draftSteps && "EAGLE",
        speculative_num_steps: draftSteps,
        speculative_eagle_topk: draftSteps && 1,
        speculative_num_draft_tokens: draftSteps && draftSteps + 1,
        skip_server_warmup: choice.noWarmup,
        disaggregation_decode_polling_interval: choice.polling,
        kv_cache_dtype: choice.dtype,
        context_length: choice.shortContext && Math.ceil(tokens / 2),
      });
      const timeout = prefill
        ? "SGLANG_DISAGGREGATION_BOOTSTRAP_TIMEOUT"
        : "SGLANG_DISAGGREGATION_WAITING_TIMEOUT";
      const env = compact({
        [timeout]: String(common.timeoutS),
        SGLANG_ENABLE_SPEC_V2: choice.specV2,
        SGLANG_MOONCAKE_CUSTOM_MEM_POOL: choice.memoryPool,
      }) as Record<string, string>;
      return compact({
        role,
        count: choice.count,
        flags,
        env,
        buffer_layout: choice.packed,
        socket_limit: choice.socketLimit,
      });
    });
}

export type Servers = Pick<Scenario, "model" | "gpu" | "servers" | "router">;

/** Deployments that real flags describe, with pools of tens of pages so that a few requests fill them. */
export function deploymentArbitrary(swarm: Swarm): fc.Arbitrary<Servers> {
  const { layout, backend, features } = swarm;
  const npu = backend === "ascend";
  const pageSizes = layout === "dsa" && !npu ? [DSA_PAGE_SIZE] : npu ? [NPU_PAGE_SIZE, 16] : [1, 1, 2, 4, 16];
  const common = fc.record({
    pageSize: fc.constantFrom(...pageSizes),
    pages: fc.integer({ min: 5, max: features.has("large-pools") ? 200 : 16 }),
    tpSize: features.has("tp") ? fc.constantFrom(2, 2, 4) : fc.constant(1),
    timeoutS: fc.constantFrom(20, 20, 45),
    draftSteps: features.has("speculation") ? fc.constantFrom(1, 3) : ABSENT,
    decodeDraftsAlone: maybe(features.has("speculation"), true),
  });
  const kind = maybe(features.has("request-options"), "other" as const, "sglang" as const);
  return fc
    .tuple(
      modelArbitrary(layout),
      common,
      sideArbitrary("prefill", swarm),
      sideArbitrary("decode", swarm),
      features.has("mixed-fleet")
        ? fc.oneof(sideArbitrary("prefill", swarm), sideArbitrary("decode", swarm))
        : ABSENT,
      kind,
      // Its streams are ordered differently. It also has its own page size for sparse attention.
      maybe(features.has("scheduler-options") && layout !== "dsa", "mi300x"),
    )
    .map(([model, drawn, prefill, decode, third, frontEnd, gpu = "h100"]) => {
      const defaultPage = drawn.pageSize === (npu ? NPU_PAGE_SIZE : layout === "dsa" ? DSA_PAGE_SIZE : 1);
      const shared = { ...drawn, defaultPage: defaultPage && !features.has("unequal-settings") };
      const servers = [prefill(shared), decode(shared), ...(third ? [third(shared)] : [])];
      return compact({
        model,
        gpu: npu ? "ascend-910c" : gpu,
        servers,
        router: frontEnd && { kind: frontEnd },
      });
    });
}
