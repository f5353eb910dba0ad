import { POOL_TOLERANCE } from "../study/pools.js";
import type { MeasuredRow, SweepRow } from "../study/sweep/row.js";
import type { SweepResult } from "../study/sweep/sweep.js";
import { TTFT_PARTS } from "../study/ttft-parts.js";
import { accuracyLines, percent } from "./accuracy.js";
import { csvText } from "./csv.js";
import { capitalised, count, wrap } from "./layout.js";
import { figure, table } from "./table.js";

type Figure = keyof MeasuredRow["ci95"];

export const COLUMNS: [heading: string, unit: string, key: Figure][] = [
  ["Output", "tok/s", "output_throughput"],
  ["Mean TTFT", "ms", "mean_ttft_ms"],
  ["P99 TTFT", "ms", "p99_ttft_ms"],
  ["Mean TPOT", "ms", "mean_tpot_ms"],
  ["P99 TPOT", "ms", "p99_tpot_ms"],
];

export function isMeasured(row: SweepRow): row is MeasuredRow {
  return row.status !== "refused";
}

/** What a reader of the row's figures must know, if anything. */
export function problemOf(row: SweepRow): string | undefined {
  if (!isMeasured(row)) return `Does not start. ${row.error}`;
  const { breakage, failed, error, unmodelled } = row;
  const parts = [
    breakage && `${capitalised(breakage.outcome)}: ${breakage.message}`,
    breakage && breakage.defects.length > 0 && `Cause: ${breakage.defects.join(" with ")}.`,
    failed > 0 && !breakage && `Requests fail: ${error ?? "they never finish."}`,
    unmodelled.length > 0 && `Not modelled: ${unmodelled.join("; ")}.`,
  ];
  return parts.filter(Boolean).join(" ") || undefined;
}

function cellsOf(row: MeasuredRow): string[] {
  const cell = (key: Figure): string => {
    const half = row.ci95[key];
    if (row.completed === 0) return "-";
    return figure(row[key]) + (half === undefined ? "" : ` ±${figure(half, row[key])}`);
  };
  const failed = Number.isInteger(row.failed) ? row.failed.toLocaleString("en-US") : row.failed.toFixed(1);
  const goodput = row.targets ? [figure(row.targets.goodput), row.targets.met ? "met" : "missed"] : [];
  return [String(row.gpus), ...COLUMNS.map(([, , key]) => cell(key)), failed, ...goodput, row.pool];
}

/** The headings, the units and a row for each variant; and the notes that the last column refers to. */
export function sweepTable({ keys, rows }: SweepResult): { cells: string[][]; noteLines: string[] } {
  const problems = rows.map(problemOf);
  const notes = [...new Set(problems.filter((problem) => problem !== undefined))];
  const isJudged = rows.some((row) => isMeasured(row) && row.targets);
  const headings = [
    "GPUs",
    ...COLUMNS.map(([heading]) => heading),
    "Failed",
    ...(isJudged ? ["Goodput", "Targets"] : []),
    "Pool",
  ];
  const body = rows.map((row, i) => {
    const problem = problems[i];
    const mark = row.status === "refused" ? "does not start " : row.status === "broken" ? "BROKEN " : "";
    return [
      ...keys.map((key) => String(row.values[key])),
      ...(isMeasured(row) ? cellsOf(row) : headings.map(() => "-")),
      problem ? `${mark}[${notes.indexOf(problem) + 1}]` : "",
    ];
  });
  const units = [...keys.map(() => ""), "", ...COLUMNS.map(([, unit]) => unit), "", isJudged ? "req/s" : ""];
  return {
    cells: [[...keys, ...headings, ""], units, ...body],
    noteLines: notes.flatMap((note, i) => wrap(`[${i + 1}] `, note)),
  };
}

export function formatSweep(result: SweepResult): string {
  const { cells, noteLines } = sweepTable(result);
  const lines = [
    ...table(cells, (i) => i >= result.keys.length && i < cells[0].length - 2),
    "",
    ...noteLines,
    ...(noteLines.length > 0 ? [""] : []),
    ...sweepBasisLines(result),
  ];
  return `${lines.join("\n")}\n`;
}

export function sweepBasisLines(result: SweepResult): string[] {
  const { rows, variants, shard, interrupted } = result;
  const part = `${rows.length} of ${count(variants, "variant")}`;
  return [
    ...(interrupted ? [`Interrupted after ${part}.`] : []),
    ...(shard ? [`Shard ${shard.index}/${shard.count}: ${part}. pdsim merge joins the shards' JSON.`] : []),
    ...footer(result, rows.filter(isMeasured)),
  ];
}

function footer({ seeds, workload }: SweepResult, rows: readonly MeasuredRow[]): string[] {
  if (rows.length === 0) return [];
  const distinct = (pick: (row: MeasuredRow) => string | string[]): string[] => [
    ...new Set(rows.flatMap(pick)),
  ];
  const [sglang, model, gpu] = (["sglang", "model", "gpu"] as const).map((key) =>
    distinct((row) => row[key]).join(", "),
  );
  const switched = rows.some((row) => row.pool === "indexed" && row.pool_difference !== null);
  const sentences = [
    seeds > 1 && `Figures are means over ${seeds} seeds, ± the 95% interval of that mean.`,
    rows[0].targets && seeds > 1 && "Targets are met only if they are on every seed.",
    switched &&
      `The indexed pool was used where the counted one differed by over ${percent(POOL_TOLERANCE)}.`,
    workload === "typical" && "The input has no bench_serving line or workload, so a typical load was used.",
    // Each row's own are in the JSON.
    ...distinct((row) => row.assumptions).filter((text) =>
      rows.every((row) => row.assumptions.includes(text)),
    ),
  ];
  const worst = rows.reduce((a, b) => (b.accuracy.tpot > a.accuracy.tpot ? b : a)).accuracy;
  return [
    ...wrap("", `Simulated: SGLang ${sglang}, ${model} on ${gpu}.`),
    ...sentences.flatMap((text) => (text ? wrap("  ", text) : [])),
    ...accuracyLines({ ...worst, unvalidated: distinct((row) => row.accuracy.unvalidated) }),
  ];
}

/** A row for each variant, with every figure beside its interval. */
export function formatSweepCsv({ keys, rows }: SweepResult): string {
  const sample = rows.find(isMeasured);
  const figures = Object.keys(sample ?? {}).filter(
    (key): key is Figure =>
      key !== "variant" && !key.startsWith("pool") && typeof sample?.[key as Figure] === "number",
  );
  const columns: [string, (row: MeasuredRow) => unknown][] = [
    ["pool", (row) => row.pool],
    ["bottleneck", (row) => row.bottleneck.resource],
    ["targets_met", (row) => row.targets?.met],
    ["goodput", (row) => row.targets?.goodput],
    ...figures.flatMap((key): typeof columns => {
      const own: typeof columns = [[key, (row) => row[key]]];
      return sample?.ci95[key] === undefined ? own : [...own, [`${key}_ci95`, (row) => row.ci95[key]]];
    }),
    ...TTFT_PARTS.map((part): (typeof columns)[number] => [`${part}_ms`, (row) => row.ttft_parts_ms[part]]),
    ...(["tpot", "ttft", "throughput"] as const).map((key): (typeof columns)[number] => [
      `${key}_error`,
      (row) => row.accuracy[key],
    ]),
    ["unvalidated", (row) => row.accuracy.unvalidated.join("; ")],
  ];
  const records = rows.map((row) => [
    ...keys.map((key) => row.values[key]),
    row.status,
    problemOf(row),
    ...columns.map(([, pick]) => (isMeasured(row) ? pick(row) : undefined)),
  ]);
  const headings = [
    ...keys.map((key) => key.replace(/^-+/, "")),
    "status",
    "problem",
    ...columns.map(([name]) => name),
  ];
  return csvText([headings, ...records]);
}
