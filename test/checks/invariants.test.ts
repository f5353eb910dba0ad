import { describe, expect, test } from "vitest";
import { Tracer } from "../../src/events/tracer.js";
import { examine } from "../../src/hunt/examine.js";
import { type Fault, INVARIANTS, Monitor, type Scenario, type SimEvent } from "../../src/index.js";
import { check } from "../../src/hunt/check.js";
import { story } from "../support.js";

const NIXL = { disaggregation_transfer_backend: "nixl" };
const one = (...faults: Fault[]) => [{ input_len: 100, output_len: 4, faults }];
const broken = (scenario: Scenario) => examine(scenario).monitor.violations.map(({ invariant }) => invariant);
const on = (sglang: string, scenario: Scenario): Scenario => ({ ...scenario, sglang });

/** For each invariant, a defect and a scenario in which it breaks that invariant. */
const STORIES: Record<string, Scenario> = {
  "data-complete": story(["rejected-prompt-sends-one-page"], [{ input_len: 1200, output_len: 4 }], {
    prefill: { max_total_tokens: 1024 },
  }),
  "data-placed": story(["uneven-pp-shifts-v-pointers"], one(), { prefill: { pp_size: 3 } }),
  "in-bounds": {
    ...story(
      ["nixl-v-uses-k-stride"],
      [
        { input_len: 1400, output_len: 2 },
        { at_s: 5, input_len: 60, output_len: 2 },
      ],
      { both: { ...NIXL, tp_size: 8 } },
    ),
    model: "MiMo-V2-Flash",
  },
  "owner-only-write": story(
    ["abort-races-posted-write"],
    one({ point: "kv-write", action: "delay" }, { point: "kv-write", action: "abort", target: "decode" }),
  ),
  "no-leak": story(
    ["prefill-metadata-slot-leak"],
    [{ input_len: 600, output_len: 2 }, ...one({ point: "waiting", side: "prefill", action: "abort" })],
    { prefill: { chunked_prefill_size: 64 } },
  ),
  "admission-sound": on(
    "0.5.10.post1",
    story(["budget-ignores-page-rounding"], Array(5).fill({ input_len: 1, output_len: 8 }), {
      both: { page_size: 64, max_total_tokens: 256 },
      decode: { num_reserved_decode_tokens: 0 },
    }),
  ),
  "failure-propagates": story(
    ["prefill-abort-not-sent-to-decode"],
    [
      { input_len: 600, output_len: 2 },
      ...one({ point: "waiting", side: "prefill", action: "abort", target: "prefill" }),
    ],
    { prefill: { chunked_prefill_size: 64 } },
  ),
  "bounded-wait": story(
    ["nixl-no-bootstrap-timeout"],
    one({ point: "dispatch", side: "decode", action: "drop" }),
    { both: NIXL },
  ),
  "rank-agreement": story(
    ["metadata-check-splits-ranks"],
    one({ point: "aux-write", rank: 1, action: "overtake" }),
    { both: { tp_size: 2 } },
  ),
  "terminal-sticky": story(
    ["failed-status-overwritten"],
    one({ point: "metadata", action: "delay" }, { point: "metadata", action: "abort", target: "prefill" }),
  ),
  "fault-contained": story(["mismatch-kills-decode"], one(), { prefill: { page_size: 16 } }),
  "healthy-succeeds": story(["nixl-notice-key-collides-across-tp"], one(), {
    both: NIXL,
    prefill: { tp_size: 2 },
  }),
  recovers: story(["mooncake-peer-blacklisted-forever"], one({ point: "kv-write", action: "fail" })),
  "mismatch-rejected": story(["kv-dtype-mismatch-unchecked"], one(), {
    decode: { kv_cache_dtype: "fp8_e4m3" },
  }),
};

describe.each(Object.entries(STORIES))("%s", (invariant, scenario) => {
  test("fires with the defect and not without it", () => {
    expect(broken(scenario)).toContain(invariant);
    const off = Object.fromEntries(Object.keys(scenario.defects ?? {}).map((id) => [id, false]));
    expect(broken({ ...scenario, defects: off })).not.toContain(invariant);
  });
});

/** No modelled defect misuses a handle or an allocator, so these tamper with a healthy run's events. */
const TAMPERINGS: [string, string, (event: SimEvent) => number][] = [
  ["handle-valid", "had not registered", ({ type }) => (type === "peer-registered" ? 0 : 1)],
  ["handle-valid", "released twice", ({ type }) => (type === "handle-released" ? 2 : 1)],
  ["handle-valid", "never released", ({ type }) => (type === "handle-released" ? 0 : 1)],
  ["single-release", "which was free", ({ type }) => (type === "returned" ? 2 : 1)],
  ["single-release", "still held", ({ type }) => (type === "taken" ? 2 : 1)],
  ["data-complete", "had not computed", ({ type }) => (type === "computed" ? 0 : 1)],
];

test.each(TAMPERINGS)("%s notices what %s", (invariant, message, copiesOf) => {
  const events: SimEvent[] = [];
  expect(examine(story([], one()), {}, [{ any: (event) => events.push(event) }]).monitor.clean).toBe(true);
  const monitor = new Monitor();
  const tracer = new Tracer({ nowUs: 0 }, monitor.observers);
  for (const event of events) {
    for (let copy = 0; copy < copiesOf(event); copy++) tracer.emit(event.type, event.request, { ...event });
  }
  expect(monitor.violationOf(invariant).message).toContain(message);
});

test("every invariant has a test that makes it fire", () => {
  const tested = new Set([...Object.keys(STORIES), ...TAMPERINGS.map(([name]) => name)]);
  expect(INVARIANTS.map(({ name }) => name).filter((name) => !tested.has(name))).toEqual([]);
});

test("wrong draft KV is a slowdown, and fails no check", () => {
  const flags = { speculative_algorithm: "EAGLE", tp_size: 8 };
  const scenario = {
    ...story(["nsa-draft-index-not-sent"], [{ input_len: 64, output_len: 4 }], { both: flags }),
    model: "DeepSeek-V3.2",
    gpu: "h200",
  };
  expect(check(scenario, { runs: 0 })).toMatchObject({
    verdict: "clean",
    findings: [{ invariant: "data-complete", outcome: "slowdown", defects: ["nsa-draft-index-not-sent"] }],
  });
});
