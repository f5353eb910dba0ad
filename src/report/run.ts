import { isFailing } from "../checks/invariant.js";
import type { ServingMetrics } from "../study/metrics.js";
import type { RunResult } from "../study/simulate.js";
import { accuracyLines } from "./accuracy.js";
import { basisLines, briefLines, detailedLines, labelled, type Saved, unmodelledLines } from "./findings.js";
import { capitalised, count, wrap } from "./layout.js";
import { usageLines } from "./usage.js";

type Row = [label: string, key: keyof ServingMetrics | "failed", whole?: true];

/** The rows of bench_serving's table, so that the two can be read side by side. */
export const SECTIONS: [title: string, rows: Row[]][] = [
  [
    " Serving Benchmark Result ",
    [
      ["Successful requests", "completed", true],
      ["Failed requests", "failed", true],
      ["Benchmark duration (s)", "duration"],
      ["Total input tokens", "total_input_tokens", true],
      ["Total generated tokens", "total_output_tokens", true],
      ["Request throughput (req/s)", "request_throughput"],
      ["Input token throughput (tok/s)", "input_throughput"],
      ["Output token throughput (tok/s)", "output_throughput"],
      ["Peak output token throughput (tok/s)", "max_output_tokens_per_s"],
      ["Peak concurrent requests", "max_concurrent_requests", true],
      ["Total token throughput (tok/s)", "total_throughput"],
      ["Concurrency", "concurrency"],
    ],
  ],
  ["End-to-End Latency", latencyRows("e2e_latency", "E2E Latency", ["mean", "median", "p90", "p99"])],
  ["Time to First Token", latencyRows("ttft", "TTFT", ["mean", "median", "p99"])],
  ["Time per Output Token (excl. 1st token)", latencyRows("tpot", "TPOT", ["mean", "median", "p99"])],
  ["Inter-Token Latency", latencyRows("itl", "ITL", ["mean", "median", "p95", "p99", "max"])],
];

export const INTERRUPTED = "The run was interrupted. These are the requests that had ended.";

const TABLE_WIDTH = 50;
const LABEL_WIDTH = 41;

function latencyRows(key: string, name: string, statistics: readonly string[]): Row[] {
  return statistics.map((statistic) => [
    `${capitalised(statistic)} ${name} (ms)`,
    `${statistic}_${key}_ms` as keyof ServingMetrics,
  ]);
}

function rule(title: string, fill: string): string {
  return title.padStart(Math.floor((TABLE_WIDTH + title.length) / 2), fill).padEnd(TABLE_WIDTH, fill);
}

export function formatRun(result: RunResult, saved: Saved = new Map()): string {
  const table = SECTIONS.flatMap(([title, rows], i) => [
    rule(title, i === 0 ? "=" : "-"),
    ...rows.map(
      ([label, key, whole]) => `${label}:`.padEnd(LABEL_WIDTH) + result[key].toFixed(whole ? 0 : 2),
    ),
  ]);
  const { findings, error } = result;
  const lesser = findings.filter((finding) => !isFailing(finding));
  const lines = [
    ...table,
    rule("", "="),
    "",
    ...(result.interrupted ? [INTERRUPTED, ""] : []),
    ...usageLines(result),
    ...(error && !findings.some((finding) => finding.error === error)
      ? [...labelled("First error", error), ""]
      : []),
    ...detailedLines(findings.filter(isFailing), saved),
    ...(lesser.length > 0 ? ["Lesser findings:", ...briefLines(lesser), ""] : []),
    ...runBasisLines(result),
  ];
  return `${lines.join("\n")}\n`;
}

export function runBasisLines(result: RunResult): string[] {
  const { checked, completed, failed } = result;
  const scope =
    checked < completed + failed
      ? `the first ${count(checked, "request")}; --check does so for all`
      : "every request";
  return [
    ...unmodelledLines(result, result.withheld),
    ...basisLines(result),
    ...(result.workload === "typical"
      ? ["  The input has no bench_serving line or workload, so a typical load was used."]
      : []),
    ...accuracyLines(result.accuracy),
    ...(result.pool === "counted" ? ["  Pages were only counted, so fragmentation is an estimate."] : []),
    ...wrap("  ", `Invariants were checked for ${scope}.`),
  ];
}
