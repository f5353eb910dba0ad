import fc from "fast-check";
import { expect, test } from "vitest";
import { findGpu, type Scenario } from "../../src/index.js";
import { measure } from "../../src/study/measure.js";
import { anyColocated, anyScenario, crowded } from "../support.js";

/** Every client's outcome to the microsecond, and every metric. */
function outcomes(scenario: Scenario, options: Parameters<typeof measure>[1] = {}) {
  const seen: unknown[] = [];
  const completed = ({ timeUs, firstTokenUs, label, failure, route }: any) =>
    seen.push([timeUs, firstTokenUs, label, failure, route]);
  const result = measure(scenario, { ...options, observers: [{ completed }, ...(options.observers ?? [])] });
  return { seen, result };
}

const scenarios = fc.oneof(anyScenario("reference"), anyColocated("reference"), crowded);
const watched = { observers: [{ step() {} }] };

test("with no cost for a descriptor, the counted pool decides as the indexed one does", () => {
  let retractions = 0;
  const property = fc.property(scenarios, (given) => {
    const scenario = {
      ...given,
      gpu: { ...findGpu((given.gpu as string) ?? "h100"), efficiency: { descriptor_us: 0 } },
    };
    const counted = outcomes(scenario, { counted: true });
    // A watched run takes every step by itself.
    expect(counted).toEqual(outcomes(scenario, watched));
    retractions += counted.result.retractions;
  });
  fc.assert(property, { seed: 1, numRuns: 150, endOnFailure: true });
  expect(retractions).toBeGreaterThan(0);
});

test("jumps change nothing in the indexed pool either", () => {
  const property = fc.property(crowded, (scenario) => {
    expect(outcomes(scenario)).toEqual(outcomes(scenario, watched));
  });
  fc.assert(property, { seed: 2, numRuns: 30, endOnFailure: true });
});

test("jumps change nothing under a sliding window, whichever way a release evicts it", () => {
  const releases = fc.constantFrom("0.5.10.post1", "0.5.13", "0.5.14", "0.5.18", "reference");
  let jumps = 0;
  const property = fc.property(crowded, releases, (given, sglang) => {
    const scenario = { ...given, sglang, model: "gpt-oss-20b" };
    const jumped = outcomes(scenario, { observers: [{ "token-steps": () => jumps++ }] });
    expect(jumped).toEqual(outcomes(scenario, watched));
  });
  fc.assert(property, { seed: 3, numRuns: 30, endOnFailure: true });
  expect(jumps).toBeGreaterThan(0);
});

test("a warm-up request's fault reaches its own rank, though no one watches", () => {
  const faults = [{ point: "kv-write", rank: 1, action: "delay" } as const];
  const request = { input_len: 100, output_len: 2 };
  const scenario: Scenario = {
    model: "Llama-3.1-8B",
    servers: (["prefill", "decode"] as const).map((role) => ({ role, flags: { tp_size: 2 } })),
    workload: { kind: "requests", warmup: [{ ...request, faults }], requests: [request] },
  };
  expect(outcomes(scenario)).toEqual(outcomes(scenario, watched));
});
