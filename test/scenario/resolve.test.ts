import { describe, expect, test } from "vitest";
import { describeServer, resolve } from "../../src/scenario/resolve.js";
import { type Flags, LLAMA, MIMO, pair, QWEN, readings, server, type Setting, TINY } from "./examples.js";

describe("pool sizes against public start-up logs", () => {
  const ascend = { gpu: "ascend-910c" };
  const logs: [string, Flags, Setting, before: number, after: number, tokens: number][] = [
    ["Llama-3.1-8B", {}, { ...ascend, sglang: "0.5.2rc1" }, 60.86, 45.6, 292_258],
    ["Llama-3.1-8B", { mem_fraction_static: 0.88 }, {}, 78.81, 63.72, 444_500],
    ["Qwen3-32B", { tp_size: 8, mem_fraction_static: 0.72 }, ascend, 60.81, 52.8, 1_172_096],
    ["Qwen3-235B-A22B", { tp_size: 16, mem_fraction_static: 0.78 }, ascend, 60.79, 33.17, 441_600],
    ["Kimi-K2.5", { tp_size: 8, mem_fraction_static: 0.82604 }, { gpu: "mi355x" }, 283.56, 209.98, 2_454_421],
    [
      "Qwen3.6-27B-FP8",
      { mem_fraction_static: 0.85 },
      { gpu: "mi355x", sglang: "0.5.17" },
      287.27,
      258.78,
      1_543_256,
    ],
  ];

  test.each(logs)("%s %j", (model, flags, setting, before, after, tokens) => {
    const given = server("prefill", flags, { ...setting, model }, readings(before, after));
    const estimated = server("prefill", flags, { ...setting, model });
    expect(Math.abs(given.maxTotalNumTokens / tokens - 1)).toBeLessThan(0.002);
    expect(Math.abs(estimated.maxTotalNumTokens / tokens - 1)).toBeLessThan(0.02);
  });
});

describe("hybrid models", () => {
  test("Qwen3.6-27B's decode server has three request slots for each row of its Mamba map", () => {
    expect(describeServer(server("decode", QWEN))).toMatchObject({
      max_running_requests: 31,
      pre_alloc_size: 62,
      request_slots: 93,
      mamba_slots: 31,
      mamba_map_rows: 31,
      overlap: false,
    });
    const roomy = server("decode", { ...QWEN, max_mamba_cache_size: 33 });
    expect(roomy).toMatchObject({ maxRunningRequests: 33, preAllocSize: 0, mambaMapRows: 33 });
  });

  test("Mamba state is split by head, its convolution in three blocks", () => {
    const [conv, ssm] = server("decode", { ...QWEN, tp_size: 2, max_mamba_cache_size: 40 }).stateBuffers;
    expect(conv).toMatchObject({
      layers: 48,
      items: 41,
      shards: 2,
      sliceDim: 5120,
      blockBytes: [6144, 6144, 18432],
    });
    expect(ssm).toMatchObject({ rowBytes: 24 * 128 * 128 * 4, rowsPerItem: 1, sliceDim: 24 });
  });

  test("MiMo-V2-Flash has two pools, with V narrower than K", () => {
    const config = server("prefill", MIMO, {}, readings(78, 39));
    expect(config).toMatchObject({
      attnTpSize: 4,
      chunkedPrefillSize: 8192,
      maxRunningRequests: 64,
      maxTotalNumTokens: 458_112,
      swaTokens: 366_464,
    });
    expect(config.stateBuffers).toMatchObject([
      { part: "k", pool: "swa", layers: 39, rowBytes: 768, rowsPerItem: 64, items: 366_464 / 64 + 1 },
      { part: "v", pool: "swa", layers: 39, rowBytes: 512 },
    ]);
    expect(Math.abs(server("prefill", MIMO).maxTotalNumTokens / 458_112 - 1)).toBeLessThan(0.1);
  });

  test("Gemma 3 keeps its window layers in the one pool", () => {
    const config = server("prefill", { model_path: "google/gemma-3-27b-it" });
    expect(config).toMatchObject({ stateType: "none", swaTokens: 0, memFractionStatic: 0.835 });
    expect(config.kvBuffers[0].layers).toBe(62);
  });

  test("DSA forces its page size, and its FP8 latents carry scales on Hopper", () => {
    const flags = { model_path: "DeepSeek-V3.2", tp_size: 8, page_size: 1, kv_cache_dtype: "fp8_e4m3" };
    const config = server("decode", flags, { gpu: "h200" });
    expect(config).toMatchObject({ pageSize: 64, isMla: true, stateType: "nsa" });
    expect(config.kvBuffers).toMatchObject([{ part: "latent", rowBytes: 656, shards: 1 }]);
    expect(config.stateBuffers).toMatchObject([{ part: "indexer", pool: "full", rowBytes: 132 }]);
    expect(server("decode", flags, { gpu: "b200" }).kvBuffers[0].rowBytes).toBe(576);
  });
});

describe("defaults", () => {
  test("the attention backend decides the page size", () => {
    expect(server("decode", LLAMA).pageSize).toBe(1);
    expect(server("decode", LLAMA, { gpu: "b200" }).pageSize).toBe(64);
    expect(server("decode", { ...LLAMA, page_size: 16 }, { gpu: "b200" }).pageSize).toBe(16);
    expect(server("decode", { ...LLAMA, attention_backend: "triton" }, { gpu: "b200" }).pageSize).toBe(1);
  });

  test("plain DP divides nothing, and heads are replicated over spare ranks", () => {
    const flags = {
      tp_size: 4,
      dp_size: 2,
      max_running_requests: 8,
      max_total_tokens: 64,
      chunked_prefill_size: 32,
    };
    const config = server("prefill", flags, { model: TINY });
    expect(config).toMatchObject({ attnTpSize: 4, maxRunningRequests: 8, chunkedPrefillSize: 32 });
    expect(config.kvBuffers[0]).toMatchObject({ rowBytes: 16, shards: 2, items: 65 });
    expect(config.auxBuffers.map(({ items }) => items)).toEqual(Array(3).fill(16));
  });

  test("numbers may be written as SGLang reads them", () => {
    const config = server("prefill", {
      ...LLAMA,
      context_length: "32Ki",
      max_prefill_tokens: "25.6k",
      tp_size: "2",
    });
    expect(config).toMatchObject({ contextLen: 32_768, maxPrefillTokens: 25_600, tpSize: 2 });
  });

  test("variables set the timers, and one that does not parse is reported", () => {
    const env = {
      SGLANG_DISAGGREGATION_WAITING_TIMEOUT: "600",
      SGLANG_DISAGGREGATION_BOOTSTRAP_TIMEOUT: "soon",
      SGLANG_DISAGGREGATION_HEARTBEAT_INTERVAL: "0.5",
      MC_TRANSFER_TIMEOUT: "60",
    };
    const { servers, assumptions } = resolve(pair(LLAMA, {}, { env }));
    expect(servers[0]).toMatchObject({
      waitingTimeoutUs: 600e6,
      bootstrapTimeoutUs: 300e6,
      heartbeatIntervalUs: 2e6,
      writeTimeoutUs: 60e6,
    });
    expect(assumptions.join()).toContain("BOOTSTRAP_TIMEOUT on prefill is not a whole number");
    const nixl = server("prefill", { ...LLAMA, disaggregation_transfer_backend: "nixl" }, {}, { env });
    expect(nixl.writeTimeoutUs).toBe(Infinity);
  });

  test("the GPU follows from the backend, as a stated assumption", () => {
    const { servers, assumptions, router } = resolve(
      pair({ ...LLAMA, disaggregation_transfer_backend: "ascend" }),
    );
    expect(servers[0].gpu.name).toBe("ascend-910c");
    expect(assumptions[0]).toContain("ascend-910c");
    expect(router).toMatchObject({
      kind: "sglang",
      decodePolicy: "cache_aware",
      healthCheckIntervalUs: 60e6,
    });
    expect(resolve(pair(LLAMA, { gpu: "h100" }, readings(78, 60))).assumptions).toEqual([]);
  });
});

describe("unmodelled features", () => {
  test("harmless flags and default values leave none", () => {
    const flags = { ...LLAMA, port: "$PORT", pp_size: 1, schedule_policy: "fcfs", enable_lora: false };
    const env = {
      SGLANG_HOST_IP: "x",
      SGL_ENABLE_JIT_DEEPGEMM: "1",
      SGLANG_DISAGG_STAGING_BUFFER: "0",
      PATH: "/bin",
    };
    expect(resolve(pair(flags, {}, { env })).unmodelled).toEqual([]);
  });

  test("each is named once, with what it replaces", () => {
    const { unmodelled } = resolve({
      servers: [
        { role: "prefill", flags: { ...LLAMA, enable_hierarchical_cache: true, new_token: "secret" } },
        { role: "prefill", flags: { ...LLAMA, enable_hierarchical_cache: true } },
        {
          role: "decode",
          flags: { ...LLAMA, disaggregation_transfer_backend: "mori" },
          env: { SGLANG_NEW: "0" },
        },
      ],
      router: { unmodelled: ["--policy bucket"] },
      workload: { kind: "random", unmodelled: ["--lora-name a"] },
    });
    expect(unmodelled).toEqual([
      { feature: "--enable-hierarchical-cache on prefill", replaces: ["memory"] },
      { feature: "the unknown flag --new-token on prefill", replaces: [] },
      { feature: "--disaggregation-transfer-backend mori on decode", replaces: ["transfer"] },
      { feature: "SGLANG_NEW on decode", replaces: [] },
      { feature: "--policy bucket on the router", replaces: [] },
      { feature: "--lora-name a on the benchmark", replaces: [] },
    ]);
  });

  test("pipeline stages are still sized, by their own layers", () => {
    const config = server("prefill", { ...LLAMA, pp_size: 2 });
    expect(config.kvBuffers[0].layers).toBe(16);
    expect(config.overlap).toBe(false);
    expect(config.maxTotalNumTokens).toBeGreaterThan(2 * server("prefill", LLAMA).maxTotalNumTokens);
  });
});
