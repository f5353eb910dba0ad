import { expect, test } from "vitest";
import { unmodelledByVariable } from "../../src/catalog/env.js";
import { FLAG_NAMES, FLAGS, findFlag, flagByDest, isAbsent, isUnmodelled } from "../../src/catalog/flags.js";
import { findRelease, RELEASES } from "../../src/catalog/releases.js";

test("flags are found by name, alias or unambiguous prefix", () => {
  for (const spelling of ["--tp-size", "--tensor-parallel-size", "--tp"]) {
    expect(findFlag(spelling)).toMatchObject({ dest: "tp_size", arity: "one", type: "int" });
  }
  expect(findFlag("--model")?.dest).toBe("model_path");
  expect(findFlag("--cuda-graph-bs")?.arity).toBe("many");
  expect(findFlag("--tp-sise")).toBeUndefined();
  expect(findFlag("--")).toBeUndefined();
  expect(() => findFlag("--enable-dp")).toThrow(/ambiguous.*--enable-dp-attention/);
});

test("what is ambiguous depends on the release", () => {
  expect(findFlag("--cuda-graph-max", findRelease("0.5.10"))?.dest).toBe("cuda_graph_max_bs");
  expect(() => findFlag("--cuda-graph-max", findRelease("0.5.18"))).toThrow("ambiguous");
});

test("a flag is absent only from versions that certainly lack it", () => {
  const flag = flagByDest("max_mamba_cache_size")!;
  const absent = ["0.5.1", "0.5.2rc1", "0.5.4", "0.5.10", "0.6.0"].map((name) =>
    isAbsent(flag, findRelease(name)),
  );
  expect(absent).toEqual([true, true, false, false, false]);
});

test("a class can depend on the value", () => {
  const unmodelled = (dest: string, value: unknown) => isUnmodelled(flagByDest(dest)!, value);
  expect([0, 2].map((depth) => unmodelled("pp_async_batch_depth", depth))).toEqual([false, true]);
  expect(["nixl", "mori"].map((name) => unmodelled("disaggregation_transfer_backend", name))).toEqual([
    false,
    true,
  ]);
  expect(["128", "0"].map((value) => unmodelledByVariable("SGLANG_SWA_EVICTION_INTERVAL", value))).toEqual([
    undefined,
    ["sizing", "memory"],
  ]);
});

test("the table is consistent", () => {
  expect(new Set(FLAGS.map(({ dest }) => dest)).size).toBe(FLAGS.length);
  expect(FLAG_NAMES).toHaveLength(FLAGS.reduce((count, { aliases }) => count + 1 + aliases.length, 0));
  for (const flag of FLAGS) {
    for (const bound of [flag.since, flag.until]) expect([undefined, ...RELEASES]).toContain(bound);
    expect(flag.replaces !== undefined, flag.name).toBe(
      flag.class === "unmodelled" || flag.except !== undefined,
    );
  }
});
