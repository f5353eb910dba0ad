import { describe, expect, test } from "vitest";
import { check, type CheckResult, formatCheck, replay, type Scenario } from "../src/index.js";
import { report, story, withFlags } from "./support.js";

/** The search over other loads does not bear on the verdict. */
const verdictOn = (scenario: Scenario) => check(scenario, { runs: 0 });
const given = (result: CheckResult, outcome: string) =>
  result.findings.filter((finding) => finding.given && finding.outcome === outcome);

describe("the NIXL report", () => {
  const scenario = report("nixl-not-found.sh");
  const cause = ["nixl-v-uses-k-stride"];

  test.each([0, 1, 2])("corrupts from the first request and then crashes (seed %i)", (seed) => {
    const result = verdictOn({ ...scenario, seed });
    expect(result.verdict).toBe("broken");
    expect(given(result, "corruption")[0]).toMatchObject({
      defects: cause,
      first_request: true,
      error: null,
      trigger: "workload",
    });
    const [crash] = given(result, "crash");
    expect(crash).toMatchObject({ invariant: "in-bounds", defects: cause, server: "prefill" });
    expect(crash.error).toContain("NIXL_ERR_NOT_FOUND");
    expect(crash.request_number).toBeGreaterThanOrEqual(13);
    expect(crash.request_number).toBeLessThanOrEqual(18);
    expect(crash.workarounds[0]).toContain("mooncake");
    expect(replay(crash.scenario, crash).finding).toMatchObject({ invariant: "in-bounds", defects: cause });
  });

  test("does neither with Mooncake", () => {
    const result = verdictOn(withFlags(scenario, { disaggregation_transfer_backend: "mooncake" }));
    expect(result).toMatchObject({ verdict: "clean", completed: 64 });
  });

  test("still corrupts on 0.5.18, where prefill survives", () => {
    const result = verdictOn({ ...scenario, sglang: "0.5.18" });
    expect(given(result, "corruption")[0]).toMatchObject({ defects: cause });
    expect(given(result, "crash")).toEqual([]);
  });

  test("crashes sooner with a smaller pool, and at another page size too", () => {
    const crashOf = (flags: object) => given(verdictOn(withFlags(scenario, { ...flags })), "crash")[0];
    const small = crashOf({ max_total_tokens: 120_000, page_size: 16 });
    expect(small.defects).toEqual(cause);
    expect(small.request_number).toBeLessThan(8);
  });

  test("spares a window model whose K and V are equally wide", () => {
    const gptOss = report("nixl-not-found.sh", { model: "gpt-oss-120b" });
    expect(verdictOn(withFlags(gptOss, { context_length: 131_072 })).verdict).toBe("clean");
  });
});

describe("the decode report", () => {
  const scenario = report("decode-index-out-of-bounds.sh");

  test("crashes with no traffic, on a health probe", () => {
    const result = verdictOn(scenario);
    const [crash] = given(result, "crash");
    expect(crash).toMatchObject({
      invariant: "in-bounds",
      defects: ["mamba-map-smaller-than-slots"],
      server: "decode",
      idle: true,
    });
    expect(crash.request_number).toBeGreaterThanOrEqual(29);
    expect(crash.request_number).toBeLessThanOrEqual(33);
    expect(crash.workarounds).toEqual(["--max-mamba-cache-size 33 on decode", "upgrade to 0.5.11"]);
    expect(formatCheck(result, new Map(), false)).toContain("even when idle");
  });

  test("does not on 0.5.11, nor with 33 state slots", () => {
    expect(verdictOn({ ...scenario, sglang: "0.5.11" }).verdict).toBe("clean");
    expect(verdictOn(withFlags(scenario, { max_mamba_cache_size: 33 }, "decode")).verdict).toBe("clean");
  });

  test("follows the number of state slots, whatever the model", () => {
    const other = { ...scenario, model: "Qwen3-Next-80B-A3B" };
    const [crash] = given(verdictOn(withFlags(other, { tp_size: 4, max_mamba_cache_size: 12 })), "crash");
    expect(crash).toMatchObject({ defects: ["mamba-map-smaller-than-slots"], request_number: 13 });
  });

  test("names the older releases that break when the input names none", () => {
    const result = verdictOn({ ...scenario, sglang: undefined });
    expect(result.verdict).toBe("clean");
    expect(result.older_releases.map(({ sglang }) => sglang)).toEqual(["0.5.10", "0.5.10.post1"]);
  });
});

describe("the Ascend report", () => {
  test("breaks with the first command and not with the second", () => {
    const [crash] = given(verdictOn(report("ascend-failed.sh")), "crash");
    expect(crash).toMatchObject({ defects: ["ascend-page-size-default"], request_number: 1 });
    expect(crash.error).toContain("ReshapeAndCacheOperation setup failed!");
    expect(verdictOn(report("ascend-worked.sh")).verdict).toBe("clean");
  });

  test("times out after a healthy warm-up when writes block, and says how sure that is", () => {
    const result = verdictOn(report("ascend-blocked-write.yaml"));
    expect(result).toMatchObject({ verdict: "broken", warmed_up: true, failed: 1 });
    const [hang] = given(result, "hang");
    expect(hang.error).toContain("timed out after 300.0s in KVPoll.WaitingForInput");
    expect(hang.caveat).toMatch(/likely.*not proven/);
  });
});

describe("verdicts", () => {
  const healthy = report("healthy.sh");

  test("a healthy deployment is clean, with what would take a fault ranked below", () => {
    const result = check(healthy, { runs: 200 });
    expect(result).toMatchObject({ verdict: "clean", failed: 0 });
    expect(result.findings.some(({ trigger }) => trigger === "fault")).toBe(true);
    expect(result.findings.filter(({ given, defects }) => given || defects.length === 0)).toEqual([]);
    expect(check(healthy, { runs: 200, failOn: "fault" }).verdict).toBe("broken");
  });

  test("an unmodelled feature is never clean, and hides findings on the paths that it replaces", () => {
    expect(verdictOn(withFlags(healthy, { enable_hierarchical_cache: true }, "prefill")).verdict).toBe(
      "inconclusive",
    );
    const mori = verdictOn(
      withFlags(report("nixl-not-found.sh"), { disaggregation_transfer_backend: "mori" }),
    );
    expect(mori).toMatchObject({ verdict: "inconclusive", findings: [] });
  });
});

test("the note on a blocked write goes only with the timeout that it explains", () => {
  const blocked = story(
    ["mooncake-peer-blacklisted-forever"],
    [{ input_len: 8, output_len: 2, faults: [{ point: "kv-write", action: "block" }] }],
  );
  expect(check(blocked, { runs: 0 }).findings).toMatchObject([
    { invariant: "recovers", error: expect.stringContaining("not alive"), caveat: null },
  ]);
});
