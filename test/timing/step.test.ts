import fc from "fast-check";
import { expect, test } from "vitest";
import { CONSTANTS, efficiencyOf, findGpu, GPUS } from "../../src/catalog/gpus.js";
import { MODELS } from "../../src/catalog/models.js";
import { calibrated } from "../../src/scenario/calibration.js";
import { scaleTiming } from "../../src/study/accuracy.js";
import { type RankLoad, StepTimer } from "../../src/timing/step.js";
import { writeUs } from "../../src/timing/write.js";
import { type Flags, readings, server } from "../scenario/examples.js";

const inPhase = (phase, loads) => loads.map((load) => ({ ...load, phase }));
const IDLE: RankLoad = { requests: 0, newTokens: 0, contextTokens: 0, attentionPairs: 0 };

function load(requests: number, prefix: number, added: number): RankLoad {
  return {
    requests,
    newTokens: requests * added,
    contextTokens: requests * (prefix + added),
    attentionPairs: requests * added * (prefix + added / 2),
  };
}

function timer(model: string, gpu: string, flags: Flags = {}): StepTimer {
  return new StepTimer(server("decode", flags, { model, gpu, sglang: "0.5.18" }));
}

const losses = fc.record(
  Object.fromEntries(
    CONSTANTS.map((name) => [
      name,
      name.endsWith("_us")
        ? fc.double({ min: 0, max: 2000, noNaN: true })
        : fc.double({ min: 0.001, max: 1, noNaN: true }),
    ]),
  ),
);
const LOSSLESS = Object.fromEntries(CONSTANTS.map((name) => [name, name.endsWith("_us") ? 0 : 1]));

/** As shipped, under any calibration, with every loss removed, or sped up as a study may ask. */
const anyGpu = fc.constantFrom(...GPUS).chain((gpu) =>
  fc.oneof(
    fc.constant(gpu),
    fc
      .oneof(losses, fc.constant(LOSSLESS))
      .map((efficiency) => calibrated(gpu, { gpu: gpu.name, efficiency })),
    fc.constant(scaleTiming({ gpu, servers: [] }, 0.01).gpu),
  ),
);

test("no step beats the hardware's peak, and more work is never faster", () => {
  const batch = fc.tuple(
    fc.integer({ min: 1, max: 256 }),
    fc.nat(100_000),
    fc.integer({ min: 1, max: 4096 }),
  );
  const property = fc.property(
    fc.constantFrom(...MODELS),
    anyGpu,
    fc.constantFrom(1, 2, 4, 8),
    fc.constantFrom("extend", "decode"),
    batch,
    fc.constantFrom<Flags>({}, { ep_size: 8 }, { moe_a2a_backend: "deepep" }, { cuda_graph_max_bs: 50 }),
    (model, gpu, tp, phase, [requests, prefix, extended], flags) => {
      fc.pre(model.heads % tp === 0);
      const config = server(
        "decode",
        { tp_size: tp, ...flags },
        { model, gpu, sglang: "0.5.18" },
        readings(100, 90),
      );
      const added = phase === "decode" ? 1 : extended;
      const steps = new StepTimer(config);
      const us = steps.stepUs(inPhase(phase, [load(requests, prefix, added)]));

      const { attention, mlp, shared_experts = 0, experts = 0 } = model.params;
      const active =
        attention + mlp + shared_experts + (model.moe ? (experts * model.moe.active) / model.moe.experts : 0);
      // Sparse and window layers may store more than they read.
      const readsAll = !model.indexer && (!model.swa || config.stateType === "swa");
      const fullCache = readsAll ? config.kvBuffers : [];
      const kvBytes = fullCache.reduce(
        (sum, { layers, rowBytes }) => sum + layers * rowBytes * requests * prefix,
        0,
      );
      const weightBytes =
        (active / tp) * { bf16: 2, fp8: 1, int8: 1, fp4: 0.5, mxfp4: 0.5, int4: 0.5 }[model.weight_dtype];
      const peakTflops =
        model.weight_dtype === "bf16" ? gpu.tflops.bf16 : Math.max(...Object.values(gpu.tflops));
      expect(Number.isInteger(us)).toBe(true);
      expect(us).toBeGreaterThanOrEqual((weightBytes + kvBytes) / (gpu.memory_bandwidth_gb_s * 1e3));
      expect(us).toBeGreaterThanOrEqual((2 * active * requests * added) / tp / (peakTflops * 1e6));
      const larger = steps.stepUs(inPhase(phase, [load(requests + 1, prefix, added)]));
      expect(larger).toBeGreaterThanOrEqual(us);
      // What the timer remembers of one step does not change the next.
      expect(steps.stepUs(inPhase(phase, [load(requests, prefix, added)]))).toBe(us);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("no write beats the link", () => {
  const property = fc.property(anyGpu, fc.nat(2 ** 31 - 1), fc.nat(100_000), (gpu, bytes, descriptors) => {
    const { sendUs, receiveUs, latencyUs } = writeUs(gpu, bytes, descriptors);
    expect([sendUs, receiveUs, latencyUs].every(Number.isInteger)).toBe(true);
    expect(Math.min(sendUs, receiveUs)).toBeGreaterThanOrEqual((bytes * 8) / (gpu.nic_gbit_s * 1e3));
  });
  fc.assert(property, { seed: 1 });
});

test("times are near published ones", () => {
  // SGLang's cookbook: Llama-3.1-70B on eight A100s, one request of 1,000 + 1,000 tokens.
  const llama = timer("Llama-3.1-70B", "a100", { tp_size: 8 });
  const ratios = [
    llama.stepUs(inPhase("decode", [load(1, 1500, 1)])) / 18_630,
    llama.stepUs(inPhase("extend", [load(1, 0, 1000)])) / 131_770,
    // Mooncake's benchmark: 12.62 GB from eight H20-3e.
    writeUs(findGpu("h20-3e"), 12.62e9 / 8, 188).sendUs / 76_780,
  ];
  for (const ratio of ratios) expect(Math.abs(ratio - 1)).toBeLessThan(0.25);
});

test("many small descriptors slow a write", () => {
  const gpu = findGpu("h100");
  expect(writeUs(gpu, 1e6, 10_000).sendUs).toBeGreaterThan(10 * writeUs(gpu, 1e6, 10).sendUs);
  const free = { ...gpu, efficiency: { descriptor_us: 0 } };
  expect(writeUs(free, 1e6, 10_000)).toEqual(writeUs(free, 1e6, 10));
});

const growth = (steps: StepTimer) =>
  steps.stepUs(inPhase("decode", [load(32, 10, 1)])) / steps.stepUs(inPhase("decode", [load(1, 10, 1)]));

test("a larger batch reads more experts", () => {
  const moe = timer("Qwen3-235B-A22B", "h200", { tp_size: 8 });
  const dense = timer("Llama-3.1-70B", "h200", { tp_size: 8 });
  expect(growth(moe)).toBeGreaterThan(1.8);
  // A dense model pays only for its larger all-reduces.
  expect(growth(dense)).toBeLessThan(1.2);
  expect(growth(timer("Qwen3-32B", "h200", {}))).toBeLessThan(1.1);
});

// A known miss: it grows by 15%, of which 11 points are all-reduces. No measurement here says which is right.
test.fails("a dense step at TP 8 grows by under 10% from 1 request to 32", () => {
  expect(growth(timer("Llama-3.1-70B", "h200", { tp_size: 8 }))).toBeLessThan(1.1);
});

test("DP-attention ranks wait for the slowest", () => {
  const steps = timer("DeepSeek-V3", "h200", { tp_size: 8, dp_size: 2, enable_dp_attention: true });
  const balanced = steps.stepUs(inPhase("extend", [load(1, 0, 4096), load(1, 0, 4096)]));
  expect(steps.stepUs(inPhase("extend", [load(2, 0, 4096), IDLE]))).toBeGreaterThan(balanced);
  expect(steps.stepUs(inPhase("extend", [IDLE, load(1, 0, 4096)]))).toBeLessThan(balanced);
});

test("without CUDA graphs, launching kernels bounds a small step", () => {
  const eager = timer("Llama-3.1-8B", "h200", { disable_cuda_graph: true });
  expect(eager.stepUs(inPhase("decode", [load(1, 10, 1)]))).toBe(
    32 * efficiencyOf(findGpu("h200")).launch_us,
  );
  expect(timer("Llama-3.1-8B", "h200").stepUs(inPhase("decode", [load(1, 10, 1)]))).toBeLessThan(7000);
});

const decodeUs = (steps: StepTimer, ...batches: number[]) =>
  steps.stepUs(
    inPhase(
      "decode",
      batches.map((requests) => load(requests, 0, 1)),
    ),
  );

test("a batch is padded to the next graph, and one that outgrows them all is launched kernel by kernel", () => {
  const steps = timer("Qwen3-235B-A22B", "h200", { tp_size: 8, cuda_graph_max_bs: 16 });
  expect(decodeUs(steps, 8) - decodeUs(steps, 5)).toBeLessThan(50);
  expect(decodeUs(steps, 9) - decodeUs(steps, 8)).toBeGreaterThan(1000);
  expect(decodeUs(steps, 17)).toBe(Math.ceil(steps.launchUs));
  const listed = timer("Qwen3-235B-A22B", "h200", { tp_size: 8, cuda_graph_bs: [16, 1] });
  expect(decodeUs(steps, 16) - decodeUs(listed, 2)).toBeLessThan(200);
});

test("DP-attention ranks are padded to the fullest one's graph", () => {
  const steps = timer("DeepSeek-V3", "h200", { tp_size: 8, dp_size: 2, enable_dp_attention: true });
  expect(decodeUs(steps, 32, 1)).toBe(decodeUs(steps, 32, 32));
});

test("under expert parallelism a small batch waits for the rank with most experts to read", () => {
  const [sliced, spread] = [1, 8].map((ep_size) => timer("DeepSeek-V3", "h200", { tp_size: 8, ep_size }));
  expect(decodeUs(spread, 8) / decodeUs(sliced, 8)).toBeGreaterThan(1.1);
});

test("an all-reduce across nodes costs more than halving the weights saves", () => {
  const [node, nodes] = [8, 16].map((tp_size) => timer("Llama-3.1-70B", "h100", { tp_size }));
  expect(decodeUs(nodes, 32)).toBeGreaterThan(decodeUs(node, 32));
});

test("scaled timing scales a step", () => {
  const scenario = { gpu: "h100", model: "Qwen3-235B-A22B-FP8", servers: [] };
  const [plain, slow] = [scenario, scaleTiming(scenario, 1.2)].map(
    (each) => new StepTimer(server("decode", { tp_size: 8 }, each)),
  );
  expect(decodeUs(slow, 40) / decodeUs(plain, 40)).toBeCloseTo(1.2, 3);
});

test.for([
  ["0.5.2rc1", "colocated", "Llama-3.1-8B", {}, 0],
  ["0.5.9", "colocated", "Llama-3.1-8B", {}, 0],
  ["0.5.10", "colocated", "Llama-3.1-8B", {}, 8192],
  ["0.5.13", "colocated", "Llama-3.1-8B", { disable_cuda_graph: true }, 8192],
  ["0.5.14", "colocated", "Llama-3.1-8B", { disable_cuda_graph: true }, 0],
  ["0.5.14", "prefill", "Llama-3.1-8B", {}, 0],
  ["0.5.15", "prefill", "Llama-3.1-8B", { chunked_prefill_size: 4096 }, 4096],
  ["0.5.15", "prefill", "Llama-3.1-8B", { disable_cuda_graph: true }, 0],
  ["0.5.15", "prefill", "Qwen3.5-27B", {}, 0],
  ["0.5.16", "prefill", "Qwen3.5-27B", {}, 8192],
  ["0.5.17", "prefill", "DeepSeek-R1", { tp_size: 8 }, 0],
  ["0.5.17", "prefill", "DeepSeek-R1", { tp_size: 8, cuda_graph_backend_prefill: "breakable" }, 2048],
  ["0.5.18", "prefill", "DeepSeek-R1", { tp_size: 8 }, 2048],
  ["0.5.18", "prefill", "DeepSeek-R1", { tp_size: 8, attention_backend: "trtllm_mla" }, 0],
  ["0.5.18", "prefill", "Qwen3-235B-A22B", { tp_size: 8, moe_a2a_backend: "deepep" }, 2048],
  ["0.5.18", "decode", "Llama-3.1-8B", {}, 0],
])(
  "on %s, a %s server of %s with %o captures prompts of up to %i tokens",
  ([sglang, role, model, flags, tokens]) => {
    expect(
      server(role, flags, { model, gpu: "attention_backend" in flags ? "b200" : "h200", sglang }).execution
        .prefillGraphTokens,
    ).toBe(tokens);
  },
);

test("graphs shorten a short prompt, and leave a long one as it is", () => {
  const promptUs = (tokens: number, flags: Flags) =>
    new StepTimer(server("prefill", flags, { model: "Llama-3.1-8B", gpu: "h100", sglang: "0.5.18" })).stepUs(
      inPhase("extend", [load(1, 0, tokens)]),
    );
  const off = { disable_prefill_cuda_graph: true };
  expect(promptUs(64, {})).toBeLessThan(promptUs(64, off) / 3);
  expect(promptUs(8000, {})).toBe(promptUs(8000, off));
});
