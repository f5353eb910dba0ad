import { expect, test } from "vitest";
import { play, type Story, TINY_SWA } from "./support.js";

test("a pipeline with one request slot never computes a second chunk in 0.5.10", () => {
  const story: Story = {
    prefill: { pp_size: 2, max_running_requests: 1, chunked_prefill_size: 8 },
    requests: [{ input_len: 20, output_len: 2 }],
  };
  expect(play(story, "0.5.10.post1").broken).toContain("bounded-wait");
  expect(play(story, "0.5.11").outputs).toEqual([2]);
});

test("0.5.18 drops an aborted chunked request, except in a pipeline", () => {
  const story = (pp_size: number): Story => ({
    prefill: { pp_size, chunked_prefill_size: 4 },
    requests: [
      {
        input_len: 200,
        output_len: 2,
        faults: [{ point: "batch", side: "prefill", occurrence: 3, action: "abort", target: "prefill" }],
      },
    ],
  });
  const only = { "pp-loop-keeps-dead-requests": true };
  expect(play(story(1), "reference", only).broken).toEqual([]);
  expect(play(story(2), "reference", only).broken).toEqual(["failure-propagates"]);
  expect(play(story(2), "reference").broken).toEqual([]);
});

test("stages release an aborted request together, once the slowest has stopped writing", () => {
  const story: Story = {
    both: { page_size: 16, max_total_tokens: 96 },
    prefill: { pp_size: 2 },
    requests: [
      { input_len: 54, output_len: 8 },
      { input_len: 1, output_len: 1, faults: [{ point: "kv-write", action: "abort", target: "prefill" }] },
      { input_len: 1, output_len: 1 },
    ],
  };
  expect(play(story, "reference").broken).toEqual([]);
});

test("a prompt that passes validation and not the batch former's margins waits until decode times out", () => {
  const story: Story = {
    both: { page_size: 16 },
    decode: { max_total_tokens: 1024 },
    requests: [{ input_len: 245, output_len: 2 }],
  };
  expect(play(story, "0.5.18").outputs).toEqual(["timeout"]);
  expect(play(story, "reference")).toMatchObject({ broken: [], outputs: ["peer"] });
});

test("reviving a window frees the pages under a slow transfer, and a later prompt takes them", () => {
  const story: Story = {
    model: TINY_SWA,
    prefill: { max_total_tokens: 140, swa_full_tokens_ratio: 0.4, chunked_prefill_size: 8 },
    requests: [
      {
        input_len: 35,
        output_len: 2,
        prefix: { group: 0, length: 8 },
        faults: [{ point: "kv-write", action: "delay", for_s: 5 }],
      },
      { at_s: 1, input_len: 44, output_len: 2 },
      { at_s: 2, input_len: 28, output_len: 2, prefix: { group: 0, length: 8 } },
      { at_s: 3, input_len: 36, output_len: 2 },
    ],
  };
  const nixl = { ...story, both: { disaggregation_transfer_backend: "nixl" } };
  expect(play(nixl, "0.5.14").broken).toContain("data-complete");
  expect(play(nixl, "0.5.15").broken).not.toContain("data-complete");
});
