import type { ModelShape } from "../../src/catalog/models.js";
import type { ServerConfig } from "../../src/scenario/deployment.js";
import { resolveServer } from "../../src/scenario/resolve.js";
import type { Role, Scenario, ServerSpec } from "../../src/scenario/scenario.js";

export type Flags = NonNullable<ServerSpec["flags"]>;
export type Setting = Omit<Scenario, "servers">;

export const BASE = "0.5.10.post1";
export const LLAMA: Flags = { model_path: "meta-llama/Llama-3.1-8B-Instruct" };
export const QWEN: Flags = { model_path: "Qwen/Qwen3.6-27B" };
export const MIMO: Flags = {
  model_path: "/datasets/MiMo-V2-Flash/",
  tp_size: 8,
  dp_size: 2,
  enable_dp_attention: true,
  page_size: 64,
  mem_fraction_static: 0.75,
  max_running_requests: 128,
  chunked_prefill_size: 16384,
};

export const TINY: ModelShape = {
  name: "tiny",
  layout: "mha",
  context_len: 4096,
  layers: 2,
  hidden_size: 32,
  heads: 4,
  kv_heads: 2,
  head_dim: 8,
  params: { embedding: 1000, attention: 1000, mlp: 1000 },
  weight_dtype: "bf16",
};

export function pair(flags: Flags, setting: Setting = {}, rest: Partial<ServerSpec> = {}): Scenario {
  const servers = (["prefill", "decode"] as const).map((role) => ({ role, flags, ...rest }));
  return { sglang: BASE, ...setting, servers };
}

export function server(
  role: Role,
  flags: Flags,
  setting: Setting = {},
  rest: Partial<ServerSpec> = {},
): ServerConfig {
  return resolveServer({ sglang: BASE, ...setting, servers: [] }, { role, flags, ...rest });
}

export function readings(before: number, after: number): Partial<ServerSpec> {
  return { memory: { before_weights_gib: before, after_weights_gib: after } };
}
