import fc from "fast-check";
import { expect, test } from "vitest";
import { commonPrefixLength, type Prompt, promptOf } from "../../src/kernel/prompt.js";
import { KvHolder } from "../../src/memory/kv-holder.js";
import { KvMemory } from "../../src/memory/kv-memory.js";
import { PrefillModel } from "./prefill-model.js";
import { configOf, matchedTokens, serve, type Setup } from "./support.js";

/** Two kinds of token, so that most prompts share a prefix. */
function prompts(scale: number): fc.Arbitrary<Prompt> {
  const run = fc.tuple(fc.nat(1), fc.integer({ min: 1, max: 8 * scale }));
  return fc.array(run, { minLength: 1, maxLength: 4 }).map(promptOf);
}

/** Random prefill histories. `scale` stretches prompts and chunks. */
function histories(setup: Setup, scale: number, onEnd?: (model: PrefillModel) => void) {
  const step = fc.record({
    action: fc.constantFrom("admit", "admit", "extend", "extend", "finish", "abort"),
    prompt: prompts(scale),
    chunkTokens: fc.integer({ min: 4, max: 16 * scale }),
    pick: fc.nat(3),
  });
  return fc.property(fc.array(step, { maxLength: 80, size: "max" }), (steps) => {
    const model = new PrefillModel(configOf({ release: "reference", ...setup }));
    for (const { action, prompt, chunkTokens, pick } of steps) {
      const req = model.live[pick % model.live.length];
      if (action === "admit" || !req) model.admit(prompt, chunkTokens);
      else if (action === "extend") model.extend(req, chunkTokens);
      else model.finish(req, action === "finish");
      model.check();
    }
    while (model.live.length > 0) model.finish(model.live[0], true);
    model.check();
    onEnd?.(model);
  });
}

const SWA: Setup = { maxTotalNumTokens: 96, swaTokens: 40, slidingWindow: 3 };
const MAMBA: Setup = { maxRunningRequests: 3, mambaSlots: 9, mambaMapRows: 4 };
const EXTRA_BUFFER: Setup = { ...MAMBA, mambaExtraBuffer: true, maxTotalNumTokens: 960, pageSize: 16 };

test.each<[string, Setup, number]>([
  ["plain", {}, 1],
  [
    "plain, paged, evicting whole allocations",
    { pageSize: 4, memory: { evictionTarget: "whole-allocation" } },
    1,
  ],
  ["SWA", SWA, 1],
  ["SWA, paged", { ...SWA, pageSize: 2 }, 1],
  ["Mamba", MAMBA, 1],
  ["Mamba, extra_buffer", { ...EXTRA_BUFFER, mambaSlots: 15 }, 16],
  ["Mamba, extra_buffer without overlap", { ...EXTRA_BUFFER, mambaSlots: 12, overlap: false }, 16],
])("%s: rows stay intact, and no slot or lock is lost or doubled", (_, setup, scale) => {
  let reusedTokens = 0;
  const property = histories(setup, scale, (model) => (reusedTokens += model.reusedTokens));
  fc.assert(property, { seed: 1, numRuns: scale > 1 ? 40 : 150 });
  expect(reusedTokens).toBeGreaterThan(0);
});

test("the same search finds the rows that an unguarded tombstone revival leaves dangling", () => {
  const flawed = histories({ ...SWA, memory: { swaRevivalKeepsLockedSlots: false } }, 1);
  const { errorInstance } = fc.check(flawed, { seed: 1, numRuns: 150, endOnFailure: true });
  expect(String(errorInstance)).toContain("a row names a free full page");
});

test.each<[string, Setup, (shared: number, earlier: Prompt) => number]>([
  ["plain", { pageSize: 3 }, (shared) => shared - (shared % 3)],
  ["SWA", { pageSize: 2, swaTokens: 3000, slidingWindow: 3 }, (shared) => shared - (shared % 2)],
  [
    "Mamba",
    { mambaSlots: 99, mambaMapRows: 99 },
    (shared, earlier) => (shared === earlier.length ? shared : 0),
  ],
])("%s: with room to spare, a match is the best that any earlier prompt offers", (_, setup, reusable) => {
  fc.assert(
    fc.property(fc.array(prompts(1)), (served) => {
      const memory = new KvMemory(configOf({ maxTotalNumTokens: 3000, ...setup }));
      served.forEach((prompt, id) => {
        const offers = served
          .slice(0, id)
          .map((earlier) =>
            reusable(Math.min(commonPrefixLength(earlier, prompt), prompt.length - 1), earlier),
          );
        expect(matchedTokens(memory, new KvHolder(id, prompt))).toBe(Math.max(0, ...offers));
        serve(memory, new KvHolder(id, prompt));
      });
    }),
    { seed: 1 },
  );
});
