import fc from "fast-check";
import { expect, test } from "vitest";
import { blame, blameAll, minimise } from "../../src/hunt/blame.js";
import { shrink } from "../../src/hunt/shrink.js";
import type { RequestSpec, Scenario } from "../../src/index.js";
import { story } from "../support.js";

test("minimising finds exactly the members that are needed", () => {
  const all = Array.from({ length: 40 }, (_, i) => i);
  const property = fc.property(fc.subarray(all, { minLength: 1, maxLength: 4 }), (needed) => {
    expect(minimise(all, (subset) => needed.every((member) => subset.includes(member)))).toEqual(needed);
  });
  fc.assert(property, { seed: 1 });
});

const ABORTED: RequestSpec = {
  input_len: 100,
  output_len: 4,
  faults: [
    { point: "kv-write", action: "delay", for_s: 1 },
    { point: "kv-write", action: "abort", target: "decode" },
  ],
};

test("each of two defects that is enough by itself is a cause of its own", () => {
  const scenario = { ...story([], [ABORTED]), sglang: "0.5.10.post1" };
  const causes = blameAll(scenario, "owner-only-write").map(({ defects }) => defects.join());
  expect(causes.toSorted()).toEqual(["abort-leaves-prefill-writing", "abort-races-posted-write"]);
});

test("defects that show only together are blamed together", () => {
  const flags = {
    both: { page_size: 64, tp_size: 8 },
    prefill: { max_total_tokens: 1024 },
    decode: { max_total_tokens: 8192 },
  };
  const scenario = {
    ...story([], [{ input_len: 2000, output_len: 2 }], flags),
    sglang: "0.5.10.post1",
    model: "DeepSeek-V3.2",
    gpu: "h200",
  };
  expect(blame(scenario, "in-bounds").defects.toSorted()).toEqual([
    "rejected-prompt-sends-one-page",
    "state-list-clip-inverted",
  ]);
});

test("shrinking keeps only what the failure needs, and leaves a fixed deployment alone", () => {
  const requests = Array.from({ length: 50 }, (_, i) => ({
    id: i + 1,
    at_s: i,
    input_len: 20 * (i + 1),
    output_len: 64,
  }));
  const scenario = story([], requests, { both: { tp_size: 2 } });
  const requestsOf = ({ workload }: Scenario) => (workload?.kind === "requests" ? workload.requests : []);
  const fails = (candidate: Scenario) => requestsOf(candidate).some(({ input_len }) => input_len > 700);
  const smallest = shrink(scenario, fails, { fixedDeployment: true, spent: () => false });
  expect(requestsOf(smallest)).toEqual([
    { id: expect.any(Number), input_len: expect.any(Number), output_len: 1 },
  ]);
  expect(requestsOf(smallest)[0].input_len).toBeLessThan(750);
  expect(smallest.servers).toEqual(scenario.servers);
});
