import { expect, test } from "vitest";
import { shapeFromConfig } from "../../src/catalog/models.js";
import { InputError } from "../../src/kernel/errors.js";

const DENSE = {
  architectures: ["LlamaForCausalLM"],
  num_hidden_layers: 4,
  hidden_size: 64,
  num_attention_heads: 8,
  num_key_value_heads: 2,
  intermediate_size: 100,
  vocab_size: 1000,
  max_position_embeddings: 2048,
};
const LATENT = { ...DENSE, kv_lora_rank: 32, qk_rope_head_dim: 4, qk_nope_head_dim: 8, v_head_dim: 8 };
const SPARSE = { ...LATENT, index_topk: 16, index_n_heads: 2, index_head_dim: 128 };

function read(architecture: string, config: object) {
  return shapeFromConfig({ ...config, architectures: [architecture] }, "m");
}

test("a dense model", () => {
  expect(shapeFromConfig(DENSE, "m")).toMatchObject({
    layout: "mha",
    head_dim: 8,
    context_len: 2048,
    weight_dtype: "bf16",
    params: { embedding: 64_000, lm_head: 64_000, attention: 4 * 64 * (128 + 32), mlp: 4 * 3 * 64 * 100 },
  });
});

test("rope scaling stretches the context unless it is already counted", () => {
  expect(shapeFromConfig({ ...DENSE, rope_scaling: { factor: 4 } }, "m").context_len).toBe(8192);
  const counted = { factor: 4, original_max_position_embeddings: 512 };
  expect(shapeFromConfig({ ...DENSE, rope_scaling: counted }, "m").context_len).toBe(2048);
});

test("the architecture decides the layout, not the keys", () => {
  expect(read("DeepseekV3ForCausalLM", LATENT)).toMatchObject({ layout: "mla", head_dim: 12 });
  expect(read("DeepseekV32ForCausalLM", SPARSE)).toMatchObject({ layout: "dsa", indexer: { topk: 16 } });
  expect(() => read("DeepseekV4ForCausalLM", SPARSE)).toThrow("DeepseekV4ForCausalLM");
  expect(read("MistralForCausalLM", { ...DENSE, sliding_window: 128 }).layout).toBe("mha");
});

test("window layers may have the plain keys and full layers the global ones", () => {
  const layer_types = ["sliding_attention", "sliding_attention", "sliding_attention", "full_attention"];
  const text_config = {
    ...DENSE,
    layer_types,
    sliding_window: 16,
    global_head_dim: 32,
    num_global_key_value_heads: 1,
  };
  expect(read("Gemma4ForConditionalGeneration", { text_config })).toMatchObject({
    kv_heads: 1,
    head_dim: 32,
    swa: { layers: 3, window: 15, kv_heads: 2, head_dim: 8 },
  });
  const shared = { text_config: { ...text_config, num_kv_shared_layers: 2 } };
  expect(() => read("Gemma4ForConditionalGeneration", shared)).toThrow("num_kv_shared_layers");
});

test("a linear-attention model with experts", () => {
  const shape = read("Qwen3NextForCausalLM", {
    ...DENSE,
    full_attention_interval: 4,
    linear_num_key_heads: 2,
    linear_num_value_heads: 4,
    linear_key_head_dim: 8,
    linear_value_head_dim: 8,
    linear_conv_kernel_dim: 4,
    num_experts: 16,
    num_experts_per_tok: 2,
    moe_intermediate_size: 10,
  });
  expect(shape).toMatchObject({
    linear: { layers: 3, value_heads: 4 },
    moe: { layers: 4, experts: 16, active: 2 },
    params: { mlp: 0, experts: 4 * 16 * 3 * 64 * 10 },
  });
});

test("quantisation is read with the blocks that it leaves out", () => {
  const quantization_config = {
    quant_algo: "NVFP4",
    kv_cache_quant_algo: "FP8",
    ignore: ["layers.0.self_attn*"],
  };
  const shape = shapeFromConfig({ ...DENSE, quantization_config }, "m");
  expect(shape).toMatchObject({ weight_dtype: "fp4", unquantized: ["attention"], fp8_kv: true });
});

test.each([null, [], {}, { ...DENSE, hidden_size: "64" }, { ...DENSE, vocab_size: null }])(
  "%j is refused",
  (config) => {
    expect(() => shapeFromConfig(config, "m")).toThrow(InputError);
  },
);
