import type { Launch } from "./launch.js";
import { LIMITS } from "./limits.js";

export interface Parallelism {
  tpSize: number;
  dpSize: number;
  ppSize: number;
  dpAttention: boolean;
  /** What divides the limits that are given for a whole server: `dpSize` under DP attention, else 1. */
  attnDpSize: number;
  attnTpSize: number;
  expertAllToAll: boolean;
}

export function resolveParallelism({ flags }: Launch): Parallelism {
  const most = LIMITS.ranksPerWorker;
  const tpSize = flags.number("tp_size", 1, most) ?? 1;
  const dpSize = flags.number("dp_size", 1, most) ?? 1;
  const ppSize = flags.number("pp_size", 1, most) ?? 1;
  const dpAttention = dpSize > 1 && flags.has("enable_dp_attention");
  const attnDpSize = dpAttention ? dpSize : 1;
  if (tpSize % attnDpSize !== 0) {
    flags.refuse(
      "dp_size",
      `DP attention divides the ${tpSize} TP ranks. Make --tp-size a multiple of ${dpSize}.`,
    );
  }
  const ranks = (tpSize * ppSize * dpSize) / attnDpSize;
  if (ranks > most) {
    flags.refuse(
      ["dp_size", "pp_size"],
      `that makes ${ranks} ranks in one worker. Use at most ${most}, pdsim's limit.`,
    );
  }
  return {
    tpSize,
    dpSize,
    ppSize,
    dpAttention,
    attnDpSize,
    attnTpSize: tpSize / attnDpSize,
    expertAllToAll: (flags.text("moe_a2a_backend") ?? "none") !== "none" || flags.has("enable_deepep_moe"),
  };
}

/** Layers of one kind on the fullest pipeline stage, which is the one that bounds the pools. */
export function localLayers(layers: number, { ppSize }: Parallelism): number {
  return Math.ceil(layers / ppSize);
}
