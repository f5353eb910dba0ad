import { percent } from "../../../report/accuracy.js";
import { capitalised, count } from "../../../report/layout.js";
import { figure } from "../../../report/table.js";
import { TTFT_PART_NAMES } from "../../../report/usage.js";
import type { Measurement } from "../../../study/measure.js";
import { TTFT_PARTS, type TtftPart } from "../../../study/ttft-parts.js";
import { type Bars, rounded, type Tile, type Tone } from "./model.js";

const PART_TONES: Record<TtftPart, Tone> = {
  front_end: "muted",
  prealloc_queue: "decode",
  bootstrap_queue: "prefill",
  prefill_queue: "prefill",
  prefill_compute: "prefill",
  transfer: "accent",
  decode_queue: "decode",
};

/** Each part starts where the one before it ends. */
export function ttftBars({ ttft_parts_ms: parts, mean_ttft_ms: totalMs }: Measurement): Bars {
  let passed = 0;
  const rows = TTFT_PARTS.filter((part) => parts[part] > 0).map((part) => {
    const share = parts[part] / totalMs;
    const from = rounded(passed);
    passed += share;
    const text = `${figure(parts[part])} ms · ${percent(share)}`;
    return { label: TTFT_PART_NAMES[part], text, from, size: rounded(share), tone: PART_TONES[part] };
  });
  const note = `${figure(totalMs)} ms, in the order that a request meets them`;
  return { type: "bars", title: "Where mean TTFT goes", note, rows };
}

export function usageBars({ usage, cache_hit_rate, retractions }: Measurement): Bars {
  const rows = usage.flatMap(({ role, gpu_busy, pool_used, link_busy }) =>
    Object.entries({
      "GPUs busy": gpu_busy,
      "KV pool used": pool_used,
      ...(role !== "colocated" && { "links busy": link_busy }),
    }).map(([what, share]) => ({
      label: `${capitalised(role)}: ${what}`,
      text: percent(share),
      size: rounded(share),
      tone: role,
    })),
  );
  const note = `Means. ${percent(cache_hit_rate)} of prompt tokens were cached; ${count(retractions, "retraction")}`;
  return { type: "bars", title: "How hard the workers were used", note, rows };
}

export function servingTiles(run: Measurement): Tile[] {
  const latency = (name: "ttft" | "tpot"): Tile => ({
    label: `Mean ${name.toUpperCase()}`,
    value: figure(run[`mean_${name}_ms`]),
    unit: "ms",
    note: `p99 ${figure(run[`p99_${name}_ms`])} ms`,
  });
  return [
    {
      label: "Output",
      value: figure(run.output_throughput),
      unit: "tok/s",
      note: `${figure(run.request_throughput)} req/s`,
    },
    latency("ttft"),
    latency("tpot"),
  ];
}
