export const LAYOUTS = ["mha", "mla", "dsa", "swa", "mamba"] as const;
export type Layout = (typeof LAYOUTS)[number];

export const WEIGHT_DTYPES = ["bf16", "fp8", "int8", "fp4", "mxfp4", "int4"] as const;
export type WeightDtype = (typeof WEIGHT_DTYPES)[number];

/** What sizing and timing need to know of a model. Head counts are totals, before any TP split. */
export interface ModelShape {
  name: string;
  /** Hugging Face's class name. Absent in a made-up model. */
  architecture?: string;
  layout: Layout;
  context_len: number;
  /** All layers. Those not counted under `swa` or `linear` have full attention. */
  layers: number;
  hidden_size: number;
  /** Query heads, then the geometry of the full-attention layers. */
  heads: number;
  kv_heads: number;
  head_dim: number;
  /** Defaults to `head_dim`. */
  v_head_dim?: number;
  /** For `mla` and `dsa`. */
  mla?: { kv_lora_rank: number; rope_dim: number };
  /** For `dsa`: each token attends to the `topk` that the indexer picks. */
  indexer?: { heads: number; head_dim: number; topk: number };
  /** For `swa`. `window` is SGLang's `sliding_window_size`. */
  swa?: { layers: number; window: number; kv_heads: number; head_dim: number; v_head_dim?: number };
  /** For `mamba`: gated delta-net layers. */
  linear?: LinearShape;
  moe?: { layers: number; experts: number; active: number };
  /** `layers` and `hidden_size` are as SGLang reads them; `opt_in` towers need `--enable-multimodal`. */
  vision?: { layers: number; hidden_size: number; opt_in?: boolean };
  params: ParameterCounts;
  weight_dtype: WeightDtype;
  /** Groups that a quantised checkpoint keeps in 16 bits. Embeddings and vision towers always are. */
  unquantized?: ("attention" | "mlp")[];
  /** The checkpoint asks for an FP8 KV cache, which `--kv-cache-dtype auto` obeys. */
  fp8_kv?: boolean;
}

export interface LinearShape {
  layers: number;
  key_heads: number;
  value_heads: number;
  key_dim: number;
  value_dim: number;
  conv_kernel: number;
  /** Of the recurrent state. Defaults to float32. */
  state_dtype?: "float32" | "bfloat16" | "float16";
}

/** Parameters summed over all layers, grouped by how ranks divide them. Absent means none. */
export interface ParameterCounts {
  /** The input table, and the output head unless it is tied to that table. */
  embedding: number;
  lm_head?: number;
  /** Projections that are split by head. */
  attention: number;
  /** Projections that every rank holds whole: MLA's down-projections and the DSA indexer. */
  replicated?: number;
  /** Dense feed-forward layers. */
  mlp: number;
  shared_experts?: number;
  experts?: number;
  /** The routers of MoE layers. */
  gates?: number;
  vision?: number;
}

/** The sections that each layout needs. */
const LAYOUT_SECTIONS: Record<Layout, readonly ("mla" | "indexer" | "swa" | "linear")[]> = {
  mha: [],
  mla: ["mla"],
  dsa: ["mla", "indexer"],
  swa: ["swa"],
  mamba: ["linear"],
};

const SECTIONS = ["mla", "indexer", "swa", "linear"] as const;

export function fullAttentionLayers(model: ModelShape): number {
  return model.layers - (model.swa?.layers ?? 0) - (model.linear?.layers ?? 0);
}

/** Why a shape's fields contradict each other, if they do. */
export function shapeProblem(model: ModelShape): string | undefined {
  for (const section of SECTIONS) {
    const needed = LAYOUT_SECTIONS[model.layout].includes(section);
    if (needed !== (model[section] !== undefined)) {
      return `layout "${model.layout}" ${needed ? "needs" : "does not take"} the "${section}" section`;
    }
  }
  if (fullAttentionLayers(model) < 1) return "at least one layer must have full attention";
  if (model.moe && model.moe.active > model.moe.experts) return "more experts are active than exist";
  return undefined;
}
