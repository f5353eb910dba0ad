import fc from "fast-check";
import { expect, test } from "vitest";
import { FLAGS } from "../../src/catalog/flags.js";
import { GPUS } from "../../src/catalog/gpus.js";
import { MODELS } from "../../src/catalog/models.js";
import { RELEASES } from "../../src/catalog/releases.js";
import { InputError } from "../../src/kernel/errors.js";
import { resolve } from "../../src/scenario/resolve.js";
import { type Flags, LLAMA, pair, QWEN, readings, server, TINY } from "./examples.js";

const refusals: [Flags, blamed: string, message: RegExp][] = [
  [{ kv_cache_dtype: "fp7" }, "kv_cache_dtype", /--kv-cache-dtype fp7 on prefill: choose one of auto/],
  [{ tp_size: 1.5 }, "tp_size", /--tp-size 1.5 on prefill: give a whole number/],
  [{ page_size: "1k" }, "page_size", /give a whole number/],
  [{ page_size: 0 }, "page_size", /at least 1/],
  [{ tp_size: 1e9 }, "tp_size", /at most 1024/],
  [{ tp_size: 4, dp_size: 3, enable_dp_attention: true }, "dp_size", /multiple of 3/],
  [{ tp_size: 3 }, "tp_size", /32 query heads/],
  [{ tp_size: 2, nnodes: 4 }, "nnodes", /multiple of 4/],
  [{ chunked_prefill_size: 1000, page_size: 64 }, "chunked_prefill_size", /multiple of 64/],
  [{ model_path: "Llama-3.1-70B" }, "model_path", /needs about 132 GiB.*Raise --tp-size/],
  [{ model_path: "acme/unknown" }, "model_path", /--model path\/to\/config.json/],
  [{ model_path: "Gemma-4-31B" }, "model_path", /0.5.11 or later/],
  [{ mem_fraction_static: 0.1 }, "mem_fraction_static", /no memory is left/],
  [{ mem_fraction_static: 85 }, "mem_fraction_static", /at most 1/],
  [{ context_length: 200_000 }, "context_length", /SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN/],
  [{ max_total_tokens: 6 }, "max_total_tokens", /too small/],
  [{ ...QWEN, max_mamba_cache_size: 2 }, "max_mamba_cache_size", /needs 3 Mamba slots/],
  [{ disaggregation_decode_extra_slots: 4 }, "disaggregation_decode_extra_slots", /0.5.14 and later/],
  [{ disaggregation_mode: "decode" }, "disaggregation_mode", /role/],
  [{ attention_backend: "trtllm_mla" }, "attention_backend", /does not run on h100/],
];

test.each(refusals)("%j is refused at its own line", (flags, blamed, message) => {
  const source = { file: "run.sh", line: 3, flag_lines: { [blamed]: 7 } };
  const attempt = () => server("prefill", { ...LLAMA, ...flags }, {}, { source });
  expect(attempt).toThrow(InputError);
  expect(attempt).toThrow(/^run\.sh:7: /);
  expect(attempt).toThrow(message);
});

test("a missing role, too many workers and impossible readings are refused", () => {
  expect(() => resolve({ servers: [{ role: "prefill", flags: LLAMA }] })).toThrow(
    "--disaggregation-mode decode",
  );
  expect(() => resolve(pair(LLAMA, {}, { count: 1e9 }))).toThrow("at most 4096 workers");
  expect(() => resolve(pair(LLAMA, {}, readings(40, 78)))).toThrow("avail mem");
  expect(() => resolve(pair({}, { model: TINY }))).toThrow("--max-total-tokens");
});

test("a mismatch that only the handshake meets is left to the simulation", () => {
  const { servers } = resolve({
    servers: [
      { role: "prefill", flags: { ...LLAMA, page_size: 16 } },
      { role: "decode", flags: { ...LLAMA, kv_cache_dtype: "fp8_e4m3" } },
    ],
  });
  expect(servers).toMatchObject([
    { pageSize: 16, kvCacheDtype: "auto" },
    { pageSize: 1, kvCacheDtype: "fp8_e4m3" },
  ]);
});

test("any flags give whole, positive pools or an InputError", () => {
  const odd = fc.constantFrom(-1, 0, 0.5, 1, 2, 8, 64, 4096, 1e15, NaN, "", "x", true, [], [1, 2]);
  const flag = fc.constantFrom(...FLAGS.filter((info) => info.class === "modelled")).chain((info) => {
    const usual =
      info.type === "bool" ? fc.constant(true) : info.choices ? fc.constantFrom(...info.choices) : odd;
    return fc.tuple(fc.constant(info.dest), fc.oneof({ arbitrary: usual, weight: 5 }, odd));
  });
  const setting = fc.record({
    sglang: fc.constantFrom(...RELEASES),
    gpu: fc.constantFrom(...GPUS),
    model: fc.constantFrom(...MODELS),
  });
  let started = 0;
  const property = fc.property(fc.array(flag, { maxLength: 4 }), setting, (flags, chosen) => {
    try {
      for (const config of resolve(pair({ tp_size: 8, ...Object.fromEntries(flags) }, chosen)).servers) {
        const buffers = [...config.kvBuffers, ...config.stateBuffers, ...config.auxBuffers];
        const sizes = buffers.flatMap(({ items, rowBytes, layers }) => [items, rowBytes, layers]);
        sizes.push(config.maxTotalNumTokens, config.maxRunningRequests, config.maxReqLen);
        expect(sizes.filter((size) => !Number.isSafeInteger(size) || size < 1)).toEqual([]);
      }
      started++;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
  expect(started).toBeGreaterThan(500);
});
