import { expect, test } from "vitest";
import { describeServer, pin, resolve } from "../../src/scenario/resolve.js";
import type { Scenario } from "../../src/scenario/scenario.js";
import { LLAMA, MIMO, pair, QWEN } from "./examples.js";

function sizes(scenario: Scenario) {
  return resolve(scenario).servers.map((config) => ({ ...describeServer(config), memory: undefined }));
}

test.each([LLAMA, QWEN, MIMO])("a pinned $model_path resolves the same, with nothing assumed", (flags) => {
  const scenario = pair(flags, { sglang: undefined });
  const saved: Scenario = JSON.parse(JSON.stringify(pin(scenario)));
  expect(sizes(saved)).toEqual(sizes(scenario));
  expect(resolve(saved).assumptions).toEqual([]);
  expect(saved).toMatchObject({ gpu: { efficiency: {} }, model: { params: {} } });
  expect(pin(saved)).toEqual(saved);
});

test("pool flags can still be changed after pinning", () => {
  const flags = { ...QWEN, max_mamba_cache_size: 33 };
  const pinned = pin(pair(QWEN));
  const changed = { ...pinned, servers: pinned.servers.map((spec) => ({ ...spec, flags })) };
  expect(sizes(changed)).toEqual(sizes(pair(flags)));
});

test("servers with different models keep them", () => {
  const pinned = pin({
    servers: [
      { role: "prefill", flags: LLAMA },
      { role: "decode", flags: QWEN },
    ],
  });
  expect(sizes(pinned).map(({ model }) => model)).toEqual(["Llama-3.1-8B", "Qwen3.6-27B"]);
});
