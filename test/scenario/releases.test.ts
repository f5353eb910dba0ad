import { describe, expect, test } from "vitest";
import { RELEASES } from "../../src/catalog/releases.js";
import { resolve } from "../../src/scenario/resolve.js";
import { LLAMA, MIMO, pair, QWEN, readings, server } from "./examples.js";

test.each([...RELEASES, "reference"])("%s starts a plain deployment", (sglang) => {
  const { servers, unmodelled } = resolve(pair(LLAMA, { sglang }));
  expect(unmodelled).toEqual([]);
  for (const { maxTotalNumTokens } of servers) expect(maxTotalNumTokens).toBeGreaterThan(400_000);
});

describe("on an NPU", () => {
  const flags = { ...LLAMA, disaggregation_transfer_backend: "ascend" };
  const old = { sglang: "0.5.2rc1" };

  test("0.5.2rc1 picks the backend too late for the page size, so indices are too wide", () => {
    expect(server("prefill", flags, old)).toMatchObject({
      pageSize: 1,
      slotIndexBits: 64,
      acceptedSlotIndexBits: [32],
    });
  });

  test("naming the backend, giving a page size or removing the defect each avoid that", () => {
    const fixed = { ...old, defects: { "ascend-page-size-default": false } };
    const narrow = { pageSize: 128, slotIndexBits: 32 };
    expect(server("prefill", { ...flags, attention_backend: "ascend", page_size: 1 }, old)).toMatchObject(
      narrow,
    );
    expect(server("prefill", { ...flags, page_size: 128 }, old)).toMatchObject(narrow);
    expect(server("prefill", flags, fixed)).toMatchObject(narrow);
  });

  test("later releases keep an explicit page size of 1, and cast the indices", () => {
    expect(server("prefill", flags).pageSize).toBe(128);
    const config = server("prefill", { ...flags, page_size: 1 });
    expect(config).toMatchObject({ pageSize: 1, slotIndexBits: 64, acceptedSlotIndexBits: [32, 64] });
  });
});

describe("Mamba", () => {
  test("the map defect changes nothing but the map", () => {
    const faulty = server("decode", QWEN);
    const fixed = server("decode", QWEN, { defects: { "mamba-map-smaller-than-slots": false } });
    expect(fixed.mambaMapRows).toBe(93);
    expect({ ...fixed, behaviour: faulty.behaviour, mambaMapRows: 31 }).toEqual(faulty);
  });

  test("0.5.11 gives decode a state and a row for every request slot, and keeps overlap", () => {
    const config = server("decode", QWEN, { sglang: "0.5.11" });
    expect(config).toMatchObject({ mambaSlots: 93, mambaMapRows: 94, overlap: true });
  });

  test("prefill with pages is refused, then corrected, then given the extra buffer", () => {
    const flags = { ...QWEN, page_size: 64, max_mamba_cache_size: 30 };
    expect(() => server("prefill", flags)).toThrow("--page-size 64 on prefill");
    expect(server("prefill", flags, { sglang: "0.5.11" })).toMatchObject({
      pageSize: 1,
      maxRunningRequests: 10,
    });
    expect(server("prefill", flags, { sglang: "0.5.14" })).toMatchObject({
      pageSize: 64,
      mambaExtraBuffer: true,
      overlap: true,
      maxRunningRequests: 6,
    });
  });
});

test("from 0.5.14, extra decode slots need an explicit limit, which half the pool caps", () => {
  const small = { ...LLAMA, max_total_tokens: 40 };
  expect(server("decode", small, { sglang: "0.5.13" }).preAllocSize).toBe(40);
  expect(server("decode", small, { sglang: "0.5.14" }).preAllocSize).toBe(0);
  const limited = { ...small, max_running_requests: 30 };
  expect(server("decode", limited, { sglang: "0.5.13" })).toMatchObject({
    maxRunningRequests: 30,
    preAllocSize: 60,
  });
  expect(server("decode", limited, { sglang: "0.5.14" })).toMatchObject({
    maxRunningRequests: 20,
    preAllocSize: 60,
  });
});

test("the token cap applies to both pools together, then to the full one", () => {
  const flags = { ...MIMO, max_total_tokens: 6400, swa_full_tokens_ratio: 0.5 };
  expect(server("prefill", flags)).toMatchObject({
    maxTotalNumTokens: 11_584,
    swaTokens: 5760,
    maxReqLen: 5759,
  });
  const later = server("prefill", flags, { sglang: "0.5.11" });
  expect(later).toMatchObject({ maxTotalNumTokens: 6400, swaTokens: 3200, maxReqLen: 6399 });
});

test("from 0.5.14, decode's window pool follows its request limit", () => {
  const config = server("decode", MIMO, { sglang: "0.5.14" }, readings(78, 39));
  expect(config.swaTokens).toBe(64 * (128 + 128 + 2 * 64));
});

test("from 0.5.15, decode's memory reserve ignores the chunk size", () => {
  const flags = { ...LLAMA, chunked_prefill_size: 32_768 };
  expect(server("decode", flags, { sglang: "0.5.14" }).memFractionStatic).toBe(0.383);
  expect(server("decode", flags, { sglang: "0.5.15" }).memFractionStatic).toBe(0.874);
});

test("from 0.5.15, decode's memory reserve counts draft tokens", () => {
  const flags = { ...LLAMA, max_running_requests: 2048, speculative_num_draft_tokens: 4 };
  expect(server("decode", flags, { sglang: "0.5.15" }).memFractionStatic).toBe(0.835);
});

test("on 0.5.10, only a colocated server sets memory aside for the graphs of prompts", () => {
  expect(server("prefill", LLAMA, { sglang: "0.5.10" }).memFractionStatic).toBe(0.835);
  expect(server("colocated", LLAMA, { sglang: "0.5.10" }).memFractionStatic).toBe(0.83);
});

test("gpt-oss gets its window pool after 0.5.2rc1", () => {
  const flags = { model_path: "openai/gpt-oss-20b" };
  expect(server("prefill", flags, { sglang: "0.5.2rc1" }).stateType).toBe("none");
  expect(server("prefill", flags)).toMatchObject({ stateType: "swa", slidingWindow: 127 });
});
