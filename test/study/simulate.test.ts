import { expect, test } from "vitest";
import { type RandomWorkload, simulate } from "../../src/index.js";
import { summarise } from "../../src/study/distribution.js";
import { report } from "../support.js";

const healthy = report("healthy.sh");
const withLoad = (load: Partial<RandomWorkload>) => ({
  ...healthy,
  workload: { ...healthy.workload, ...load } as RandomWorkload,
});

test("percentiles interpolate as NumPy's do, with or without counts", () => {
  const listed = summarise([1, 1, 1, 2, 10]);
  const counted = summarise([1, 2, 10], [3, 1, 1]);
  for (const summary of [listed, counted]) {
    expect([summary.mean, summary.percentile(50), summary.max]).toEqual([3, 1, 10]);
    expect(summary.percentile(90)).toBeCloseTo(6.8);
    expect(summary.std).toBeCloseTo(Math.sqrt(12.4));
  }
});

test("the figures agree with each other and with the load", () => {
  const result = simulate(withLoad({ num_prompts: 2000 }));
  expect(result).toMatchObject({
    verdict: "clean",
    completed: 2000,
    failed: 0,
    total_input_tokens: 2000 * 1024,
    total_output_tokens: 2000 * 256,
  });
  expect(result.request_throughput).toBeCloseTo(8, 0);
  expect(result.mean_e2e_latency_ms).toBeCloseTo(result.mean_ttft_ms + 255 * result.mean_tpot_ms, 3);
  expect(result.mean_itl_ms / result.mean_tpot_ms).toBeCloseTo(1, 1);
});

test("a closed loop keeps to its concurrency", () => {
  const result = simulate(withLoad({ request_rate: undefined, max_concurrency: 5 }));
  expect(result.max_concurrent_requests).toBe(5);
  expect(result.concurrency).toBeGreaterThan(4.8);
});

test("lengths are uniform up to the length given, as bench_serving's are by default", () => {
  const result = simulate(withLoad({ random_range_ratio: undefined, num_prompts: 2000 }));
  expect(result.total_input_tokens / 2000 / 1024).toBeCloseTo(0.5, 1);
});

test("checking changes no figure", () => {
  const { checked: _, ...plain } = simulate(healthy);
  expect(simulate(healthy, { check: true })).toMatchObject({ ...plain, checked: 200 });
});

test("a plain run still notices silent corruption", () => {
  const result = simulate(report("nixl-not-found.sh", { gpu: "b200" }));
  expect(result).toMatchObject({ verdict: "broken", failed: 0 });
  expect(result.findings[0]).toMatchObject({ outcome: "corruption", defects: ["nixl-v-uses-k-stride"] });
});

test("requests that are refused count as failed, with the reason", () => {
  const result = simulate(withLoad({ random_input_len: 200_000, num_prompts: 3 }));
  expect(result).toMatchObject({ verdict: "broken", completed: 0, failed: 3 });
  expect(result.error).toContain("maximum context length");
});

test("a call for several samples is one open request", () => {
  const requests = [0, 10].map((at_s) => ({ at_s, input_len: 8, output_len: 4, n: 3 }));
  const result = simulate({ ...healthy, sglang: "reference", workload: { kind: "requests", requests } });
  expect(result).toMatchObject({ completed: 2, total_output_tokens: 24, max_concurrent_requests: 1 });
});
