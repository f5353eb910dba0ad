import { describe, expect, test } from "vitest";
import { KvMemory } from "../../src/memory/kv-memory.js";
import { configOf, DECODE, holder, matchedTokens, prefill, raised, serve, type Setup } from "./support.js";

const memoryOf = (setup?: Setup) => new KvMemory(configOf(setup));

describe("what SGLang raises", () => {
  test("request slots outrun a Mamba map that is shorter than their queue", () => {
    const memory = memoryOf({
      ...DECODE,
      maxRunningRequests: 31,
      preAllocSize: 62,
      mambaSlots: 31,
      mambaMapRows: 31,
    });
    const probe = holder(0, [0, 1]);
    for (let i = 0; i < 31; i++) {
      memory.preAlloc(probe, 1);
      memory.release(probe, true);
    }
    expect(raised(() => memory.preAlloc(probe, 1))).toMatchObject({
      kind: "index",
      message: "CUDA error: device-side assert triggered (index out of bounds)",
      detail: "got request slot 31, but the request-to-Mamba map has 31 rows",
    });
  });

  test("a second release", () => {
    const memory = memoryOf();
    const req = holder(0, [0, 4]);
    serve(memory, req);
    expect(raised(() => memory.release(req, true))?.message).toContain("Only MambaRadixCache allow freeing");
  });

  test("a decode step with no page left", () => {
    const memory = memoryOf({ ...DECODE, pageSize: 32 });
    const req = holder(0, [0, 63]);
    memory.preAlloc(req, 63);
    expect(memory.tokensForDecode([req])).toBe(0);
    memory.allocForDecode([req]);
    expect(memory.tokensForDecode([req])).toBe(32);
    expect(raised(() => memory.allocForDecode([req]))).toMatchObject({
      kind: "allocation",
      where: "alloc_paged_token_slots_decode",
    });
  });

  test.each([
    [false, "Prefill out of memory"],
    [true, undefined],
  ])(
    "a prompt that fits the SWA pool by less than a page, counting pages: %s",
    (swaExtendCountsPages, headline) => {
      const memory = memoryOf({
        pageSize: 16,
        swaTokens: 48,
        slidingWindow: 8,
        memory: { swaExtendCountsPages },
      });
      expect(raised(() => prefill(memory, holder(0, [0, 40])))?.message.match(/Prefill[^.]*/)?.[0]).toBe(
        headline,
      );
    },
  );

  test("the idle check sees tokens that were never released, but not a lock", () => {
    const memory = memoryOf();
    serve(memory, holder(0, [0, 4]));
    const req = holder(1, [0, 10]);
    memory.matchPrefix(req);
    memory.lock(req);
    expect(memory.idleLeak()).toBeUndefined();
    memory.allocForExtend([req], [6]);
    expect(memory.idleLeak()).toContain("available_size=54, evictable_size=0, protected_size=4");
    memory.cacheUnfinished(req);
    expect(memory.idleLeak()).toContain("req_to_token_pool memory leak detected!available_size=3");
  });
});

describe("releases", () => {
  test.each([
    ["0.5.10.post1", [0, 1]],
    ["0.5.11", [1, 2]],
    ["0.5.18", [3, 4]],
  ])("%s gives a first prefill batch the request slots %j", (release, slots) => {
    const reqs = [holder(0, [0, 2]), holder(1, [1, 2])];
    memoryOf({ release }).allocForExtend(reqs, [2, 2]);
    expect(reqs.map((req) => req.requestSlot)).toEqual(slots);
  });

  test.each([
    ["0.5.16", 40],
    ["0.5.17", 50],
  ])("%s keeps %i of 60 cached tokens when 12 are needed and 4 free", (release, kept) => {
    const memory = memoryOf({ release });
    for (let id = 0; id < 6; id++) serve(memory, holder(id, [id, 10]));
    prefill(memory, holder(6, [6, 12]));
    expect(memory.evictableTokens).toBe(kept);
  });

  test.each([
    ["0.5.10.post1", 4],
    ["0.5.11", 0],
  ])("%s caches %i tokens of a warm-up request", (release, cached) => {
    const memory = memoryOf({ release });
    serve(memory, Object.assign(holder(0, [0, 4]), { skipsTree: true }));
    expect([memory.evictableTokens, memory.availableTokens]).toEqual([cached, 64 - cached]);
  });

  test.each([
    ["0.5.10.post1", 32, 12],
    ["0.5.11", 32, 16],
    ["0.5.12", 12, 12],
    ["0.5.15", 12, 12],
  ])("%s holds %i SWA tokens for a prompt of 30, and %i after evicting", (release, before, after) => {
    const memory = memoryOf({ ...DECODE, release, pageSize: 4, swaTokens: 48, slidingWindow: 8 });
    const req = holder(0, [0, 30]);
    memory.preAlloc(req, 30);
    expect(48 - memory.swaAvailableTokens).toBe(before);
    memory.evictSwa(req, 30);
    expect(48 - memory.swaAvailableTokens).toBe(after);
    expect(memory.windowSlots(req.row.slice(20)).toArray()).not.toContain(0);
    memory.release(req, false);
    expect(memory.idleLeak()).toBeUndefined();
  });
});

describe("hybrid trees", () => {
  test("past an SWA tombstone, a match needs a whole window", () => {
    const memory = memoryOf({ swaTokens: 20, slidingWindow: 4 });
    serve(memory, holder(0, [0, 10]));
    prefill(memory, holder(1, [0, 10], [1, 6]));
    prefill(memory, holder(2, [2, 8]));
    expect(memory.census().slice(0, 2)).toMatchObject([{ locked: 24 }, { locked: 14, cached: 0, free: 6 }]);
    expect(matchedTokens(memory, holder(3, [0, 10], [1, 3], [3, 1]))).toBe(0);
    expect(matchedTokens(memory, holder(3, [0, 10], [1, 4], [3, 1]))).toBe(14);
  });

  test("a Mamba hit takes a slot for its copy, and a refusal returns it", () => {
    const memory = memoryOf({ mambaSlots: 12, mambaMapRows: 12 });
    serve(memory, holder(0, [0, 4]));
    const req = holder(1, [0, 9]);
    memory.matchPrefix(req);
    expect([req.row.length, memory.freeMambaSlots]).toEqual([4, 10]);
    memory.dropMatch(req);
    expect([req.row.length, memory.freeMambaSlots]).toEqual([0, 11]);
  });

  test("extra_buffer saves the last whole checkpoint, or the point where prompts branch", () => {
    const memory = memoryOf({
      maxTotalNumTokens: 2048,
      mambaSlots: 20,
      mambaMapRows: 20,
      mambaExtraBuffer: true,
    });
    serve(memory, holder(0, [0, 140], [1, 140]));
    expect(memory.evictableTokens).toBe(256);
    expect(matchedTokens(memory, holder(1, [0, 140], [2, 140]))).toBe(0);
    serve(memory, holder(1, [0, 140], [2, 140]));
    expect(matchedTokens(memory, holder(2, [0, 140], [3, 140]))).toBe(128);
  });
});

test("the watcher hears of a grouped free at once, though the pages stay out until the group ends", () => {
  const heard: unknown[] = [];
  const memory = new KvMemory(configOf({ ...DECODE, pageSize: 4 }), {
    taken: (...call) => heard.push(["taken", ...call]),
    returned: (...call) => heard.push(["returned", ...call]),
  });
  const req = holder(7, [0, 8]);
  memory.preAlloc(req, 8);
  memory.allocForDecode([req]);
  memory.allocForDecode([req]);
  memory.beginFreeGroup();
  memory.release(req, true);
  expect(heard).toEqual([
    ["taken", "request", [7, 0, 1]],
    ["taken", "full", [7, 1, 2]],
    ["taken", "full", [7, 3, 1]],
    ["returned", "full", [1, 3], 7],
    ["returned", "request", [0, 1], 7],
  ]);
  expect(memory.availableTokens).toBe(52);
  memory.endFreeGroup();
  expect(memory.availableTokens).toBe(64);
});
