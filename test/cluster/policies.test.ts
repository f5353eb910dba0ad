import { describe, expect, test } from "vitest";
import { createPolicy } from "../../src/cluster/policies.js";
import { PrefixTree } from "../../src/cluster/prefix-tree.js";
import { createRun } from "../../src/cluster/run.js";
import type { Upstream } from "../../src/cluster/upstream.js";
import { promptOf } from "../../src/kernel/prompt.js";
import { randomStream } from "../../src/kernel/random.js";
import type { RouterPolicy } from "../../src/scenario/scenario.js";
import { pair } from "../workload/support.js";

/** Blocks of 100 tokens. */
const blocks = (...ids: number[]) => promptOf(ids.map((id) => [id, 100]));

function router(name: RouterPolicy, loads: number[], breaksTiesAtRandom = false) {
  const kernel = { nowUs: 0 };
  const workers = loads.map((load) => ({
    load,
    kernel,
    available: true,
    worker: {
      config: { behaviour: { router: { breaksTiesAtRandom } } },
      process: { catchUp() {}, entries: [{ scheduler: { liveLengths: [load] } }] },
    },
  }));
  const [policy, random] = [createPolicy(name), randomStream(0, "test", 0)];
  const pick = (prompt = blocks(-1)) => {
    const up = workers.filter(({ available }) => available) as unknown as Upstream[];
    return workers.indexOf(policy(up, prompt, random) as never);
  };
  const picked = () => [...new Set(Array.from({ length: 100 }, () => pick()))].sort((a, b) => a - b);
  return { kernel, workers, pick, picked };
}

test("round robin takes turns, and random reaches everyone", () => {
  const { pick } = router("round_robin", [9, 0, 0]);
  expect([pick(), pick(), pick(), pick()]).toEqual([0, 1, 2, 0]);
  expect(router("random", [9, 0, 0]).picked()).toEqual([0, 1, 2]);
});

test("power of two shuns the worker that held most at the last poll", () => {
  const { kernel, workers, picked } = router("power_of_two", [9, 1, 2]);
  expect(picked()).toEqual([1, 2]);
  workers[1].worker.process.entries[0].scheduler.liveLengths = [50];
  expect(picked()).toEqual([1, 2]);
  kernel.nowUs = 30e6;
  expect(picked()).toEqual([0, 2]);
});

describe("cache-aware", () => {
  test("follows a match of over 30%, to the worker that first had it", () => {
    const { workers, pick } = router("cache_aware", [0, 1, 2]);
    expect(pick(blocks(1, 2, 3))).toBe(0);
    workers[0].load = 5;
    expect(pick(blocks(1, 4, 5, 6))).toBe(1);
    expect([pick(blocks(1, 7, 8)), pick(blocks(1, 4, 9)), pick(blocks(1, 2))]).toEqual([0, 1, 0]);
  });

  test("goes by load when it is skewed, or the tenant is down", () => {
    const { workers, pick } = router("cache_aware", [0, 1, 2]);
    pick(blocks(1));
    expect([65, 66].map((load) => ((workers[0].load = load), pick(blocks(1))))).toEqual([0, 1]);
    Object.assign(workers[0], { load: 0, available: false });
    expect(pick(blocks(1))).toBe(1);
  });

  test("breaks ties as its release does", () => {
    expect(router("cache_aware", [1, 0, 2, 0]).picked()).toEqual([1]);
    expect(router("cache_aware", [1, 0, 2, 0], true).picked()).toEqual([1, 3]);
  });

  test("forgets the least recently used prompts", () => {
    const tree = new PrefixTree<string>();
    const send = (id: number) => tree.extend(tree.match(blocks(id)), blocks(id), "worker", 1000);
    for (let id = 1; id <= 50; id++) [0, id].forEach(send);
    const known = Array.from({ length: 51 }, (_, id) => id).filter((id) => tree.match(blocks(id)).end > 0);
    expect(known.length).toBeLessThanOrEqual(10);
    expect([known[0], known.at(-1)]).toEqual([0, 50]);
  });

  test.for([
    ["0.5.17", "sglang", true, "1 1 2"],
    ["0.5.17", "sglang", false, "1 2 1"],
    ["0.5.17", "other", true, "1 2 1"],
    ["0.5.2rc1", "sglang", true, "1 2 1"],
  ] as const)(
    "on %s, behind the %s router, with stream %s, picks prefill workers %s",
    ([sglang, kind, stream, expected]) => {
      // The second comes while the first is on prefill, and the third while both are being decoded.
      const requests = [0, 0.001, 0.5].map((at_s) => ({ at_s, input_len: 500, output_len: 500, stream }));
      const routes: string[] = [];
      createRun({ ...pair({ kind: "requests", requests }, 2), sglang, router: { kind } }, [
        { dispatched: ({ prefill }) => routes.push(prefill.replace("prefill-", "")) },
      ]).finish();
      expect(routes.join(" ")).toBe(expected);
    },
  );

  test("keeps each conversation on one prefill worker", () => {
    const workload = {
      kind: "random",
      num_prompts: 12,
      num_turns: 3,
      random_input_len: 200,
      random_output_len: 20,
      random_range_ratio: 1,
    } as const;
    const conversations = new Map<number, number>();
    const routes = new Set<string>();
    createRun(pair({ ...workload, warmup_requests: 0 }, 3), [
      {
        sent: ({ request, label }) => conversations.set(request, Math.ceil(label / 3)),
        dispatched: ({ request, prefill }) => routes.add(`${prefill} ${conversations.get(request)}`),
      },
    ]).finish();
    expect(routes.size).toBe(12);
    expect(new Set([...routes].map((route) => route.replace(/ \d+$/, ""))).size).toBe(3);
  });
});
