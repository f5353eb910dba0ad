import { expect, test } from "vitest";
import { efficiencyOf, findGpu } from "../../src/catalog/gpus.js";
import { findModel } from "../../src/catalog/models.js";
import { formatCalibration } from "../../src/report/calibrate.js";
import { pin, resolve } from "../../src/scenario/resolve.js";
import type { Scenario } from "../../src/scenario/scenario.js";
import { accuracyOf, scaleTiming } from "../../src/study/accuracy.js";
import { calibrate } from "../../src/study/calibrate.js";
import { workloadOf } from "../../src/study/fit/bench-run.js";
import { measure } from "../../src/study/measure.js";

const SHIPPED: Scenario = {
  gpu: "h200",
  model: "Llama-3.1-8B",
  servers: [{ role: "colocated", flags: { disable_radix_cache: true } }],
};
/** Slower in what a batch adds, and faster in what it does not. */
const TRUE: Scenario = {
  ...SHIPPED,
  gpu: { ...findGpu("h200"), efficiency: { kv_read: 0.45, layer_us: 25, matmul: 0.5 } },
};

function bench(scenario: Scenario, concurrency: number) {
  const load = {
    completed: 4 * concurrency,
    max_concurrency: concurrency,
    random_input_len: 3000,
    random_output_len: 200,
    random_range_ratio: 0.5,
  };
  const { mean_tpot_ms, mean_ttft_ms, total_throughput, median_itl_ms } = measure({
    ...scenario,
    workload: workloadOf(load),
  });
  return { ...load, mean_tpot_ms, mean_ttft_ms, total_throughput, median_itl_ms };
}

const result = calibrate(SHIPPED, [bench(TRUE, 1), bench(TRUE, 32)]);
const { calibration } = result;
const accuracy = (scenario: Scenario) => accuracyOf(scenario, resolve(scenario));

test("two runs calibrate a load between them", () => {
  const error = (scenario: Scenario) =>
    Math.abs(bench(scenario, 16).mean_tpot_ms / bench(TRUE, 16).mean_tpot_ms - 1);
  expect(error(SHIPPED)).toBeGreaterThan(0.1);
  expect(error({ ...SHIPPED, calibration })).toBeLessThan(0.03);
  expect(result.runs[1].after.mean_tpot_ms).toBe(bench({ ...SHIPPED, calibration }, 32).mean_tpot_ms);
  expect(formatCalibration(result)).not.toContain("poor");
});

test("runs that beat the hardware leave a poor fit, which later results carry", () => {
  const impossible = calibrate(
    SHIPPED,
    [1, 2].map((n) => ({ ...bench(SHIPPED, n), mean_tpot_ms: 0.5 })),
  );
  expect(formatCalibration(impossible)).toContain("The fit is poor");
  expect(impossible.calibration.efficiency.memory).toBeLessThanOrEqual(1);
  expect(accuracy({ ...SHIPPED, calibration: impossible.calibration }).tpot).toBeGreaterThan(1);
});

test("calibrating needs a GPU, and runs that the deployment can serve", () => {
  const run = bench(SHIPPED, 1);
  expect(() => calibrate({ ...SHIPPED, gpu: undefined }, [run])).toThrow("Pass --gpu");
  expect(() => calibrate(SHIPPED, [{ ...run, random_input_len: 500_000 }])).toThrow("requests of run 1 fail");
});

test("a calibration names its GPU, and refuses another GPU or model but not another name", () => {
  const scenario = { ...SHIPPED, calibration };
  expect(resolve({ ...scenario, gpu: undefined }).servers[0].gpu.name).toBe("h200");
  expect(() => resolve({ ...scenario, gpu: "h100" })).toThrow("fitted on h200");
  expect(() => resolve({ ...scenario, model: "Qwen3-32B" })).toThrow("fitted on Llama-3.1-8B");
  expect(() => resolve({ ...scenario, model: "Llama-3.1-8B-FP8" })).toThrow("in fp8");
  const tuned = resolve({ ...scenario, model: { ...findModel("Llama-3.1-8B"), name: "my-tune" } });
  expect(efficiencyOf(tuned.servers[0].gpu)).toMatchObject(calibration.efficiency);
});

test("pinning and scaling keep what a calibration changed", () => {
  const scenario = { ...SHIPPED, calibration };
  for (const derived of [pin(scenario), scaleTiming(scenario, 1)])
    expect(efficiencyOf(resolve(derived).servers[0].gpu)).toMatchObject(calibration.efficiency);
});

test("a calibration lowers the error only for its own parallelism", () => {
  const { tpot } = accuracy(SHIPPED);
  expect(accuracy({ ...SHIPPED, calibration }).tpot).toBeLessThan(tpot);
  const wider = accuracy({
    ...SHIPPED,
    calibration,
    servers: [{ role: "colocated", flags: { tp_size: 2 } }],
  });
  expect(wider).toMatchObject({ tpot, basis: expect.stringContaining("another parallelism") });
});

test("a result names what no measurement covers", () => {
  const closed = { kind: "random", max_concurrency: 8 } as const;
  expect(accuracy({ ...SHIPPED, sglang: "0.5.2rc1", workload: closed }).unvalidated).toEqual([]);
  expect(accuracy({ ...SHIPPED, workload: closed }).unvalidated).toEqual(["CUDA graphs for prefill"]);
  const servers = [{ role: "prefill" }, { role: "decode" }] as Scenario["servers"];
  const workload = { kind: "generated-shared-prefix", request_rate: 2 } as const;
  expect(accuracy({ ...SHIPPED, gpu: "mi355x", servers, workload }).unvalidated).toEqual([
    "latency tails under an open-loop load",
    "prefix reuse",
    "disaggregating a dense model",
    "mi355x, on which no scored run was made",
  ]);
});

test.for([
  ["0.5.18", "cache_aware", 2, true],
  ["0.5.18", "cache_aware", 1, false],
  ["0.5.18", "round_robin", 2, false],
  ["0.5.2rc1", "cache_aware", 2, false],
] as const)("on %s, %s over %i prefill workers is unvalidated: %s", ([sglang, policy, count, listed]) => {
  const servers = [{ role: "prefill", count }, { role: "decode" }] as Scenario["servers"];
  const { unvalidated } = accuracy({ ...SHIPPED, sglang, servers, router: { prefill_policy: policy } });
  expect(unvalidated.join().includes("cache_aware")).toBe(listed);
});

test("speculation and a family's record raise the error that a result carries", () => {
  const r1: Scenario = {
    gpu: "h200",
    model: "DeepSeek-R1",
    servers: [{ role: "colocated", flags: { tp_size: 8 } }],
  };
  const flags = { tp_size: 8, speculative_algorithm: "EAGLE" };
  expect(accuracy({ ...r1, servers: [{ role: "colocated", flags }] }).tpot).toBeGreaterThan(
    2 * accuracy(r1).tpot,
  );
  expect(accuracy({ ...r1, gpu: "mi355x" }).throughput).toBeGreaterThan(accuracy(r1).throughput);
});

test("a run's load has its totals", () => {
  const run = { completed: 10, random_input_len: 1000, random_output_len: 1000, random_range_ratio: 0 };
  for (const [input, output] of [
    [6101, 4220],
    [3000, 7001],
  ]) {
    const totals = { total_input_tokens: input, total_output_tokens: output };
    const simulated = measure({ ...SHIPPED, workload: workloadOf({ ...run, ...totals }) });
    expect(simulated.total_input_tokens / input).toBeCloseTo(1, 2);
    expect(simulated.total_output_tokens / output).toBeCloseTo(1, 2);
  }
});
