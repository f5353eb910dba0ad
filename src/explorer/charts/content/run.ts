import { isFailing } from "../../../checks/invariant.js";
import { headline } from "../../../report/findings.js";
import { capitalised, count, duration } from "../../../report/layout.js";
import { paragraphsOf } from "../../../report/paragraphs.js";
import { INTERRUPTED, runBasisLines, SECTIONS } from "../../../report/run.js";
import { figure } from "../../../report/table.js";
import { targetLines } from "../../../report/usage.js";
import type { Scenario } from "../../../scenario/scenario.js";
import type { RunResult } from "../../../study/simulate.js";
import { statisticName } from "../../../study/slo.js";
import type { UsageSample } from "../../../study/usage.js";
import type { Subject } from "../../payload.js";
import type { RunDigest } from "./digest.js";
import { findingsBlock, givenSubject } from "./findings.js";
import { servingTiles, ttftBars, usageBars } from "./measurement.js";
import { type Axis, type Chart, type Report, rounded, section, type Table } from "./model.js";

const LATENCY_TITLES = {
  ttft: ["Time to first token", "TTFT"],
  tpot: ["Time per output token", "TPOT"],
  e2e_latency: ["End-to-end latency", "Latency"],
};

function histogram(run: RunResult, digest: RunDigest, name: keyof typeof LATENCY_TITLES): Chart | undefined {
  const { log, bins } = digest.latencies[name].histogram();
  if (bins.length === 0) return undefined;
  const [title, label] = LATENCY_TITLES[name];
  const [median, p99, max] = (["median", "p99", "max"] as const).map((key) => run[`${key}_${name}_ms`]);
  const target = name === "e2e_latency" ? undefined : run.targets?.[name];
  const rules: Chart["rules"] = [
    { axis: "x", at: rounded(median), label: "median" },
    { axis: "x", at: rounded(p99), label: "p99" },
  ];
  // A limit far from every request would squeeze them into one bar.
  const reach = log ? 2 * max : max - bins[0].x;
  if (target && target.limit_ms <= max + reach && target.limit_ms >= bins[0].x - reach)
    rules.push({ axis: "x", at: target.limit_ms, label: `${statisticName(target)} limit`, isLimit: true });
  return {
    type: "chart",
    title,
    note: `Median ${figure(median)}, p99 ${figure(p99)}, max ${figure(max)} ms`,
    mark: "bins",
    x: { label, unit: "ms", log, from: bins[0].x },
    y: { label: "Requests" },
    series: [{ name: "requests", tone: "accent", points: bins }],
    rules,
  };
}

function overTime(
  { samples }: RunDigest,
  title: string,
  y: Axis,
  of: (sample: UsageSample) => number,
): Chart {
  const series = [...new Set(samples.map(({ role }) => role))].map((role) => ({
    name: role,
    tone: role,
    points: samples
      .filter((sample) => sample.role === role)
      .map((sample) => ({ x: rounded(sample.time_s), y: rounded(of(sample)) })),
  }));
  const note = `Sampled every ${duration(series[0].points[1]?.x ?? 0)}`;
  return { type: "chart", title, note, mark: "line", x: { label: "Time", unit: "s" }, y, series };
}

function bySentTime({ spans, spanS }: RunDigest): Chart[] {
  const all = [...spans].map(([i, span]) => ({ x: rounded(i * spanS), ...span })).sort((a, b) => a.x - b.x);
  const good = all.filter(({ completed }) => completed > 0);
  const x = { label: "Sent at", unit: "s" };
  const note = `Of the requests sent in each ${duration(spanS)}`;
  const worst = good.map((span) => ({ x: span.x, y: rounded(span.mostTtftMs) }));
  const mean = good.map((span) => ({ x: span.x, y: rounded(span.totalTtftMs / span.completed) }));
  const failed = all.map((span) => ({ x: span.x, x2: rounded(span.x + spanS), y: span.failed }));
  const charts: Chart[] = [];
  // Requests that were all sent at once make no curve.
  if (good.length > 1) {
    const series: Chart["series"] = [
      { name: "mean", tone: "accent", points: mean },
      { name: "worst", tone: "muted", points: worst },
    ];
    const y = { label: "TTFT", unit: "ms" };
    charts.push({ type: "chart", title: "Time to first token", note, mark: "line", x, y, series });
  }
  if (failed.some(({ y }) => y > 0)) {
    const series: Chart["series"] = [{ name: "failed", tone: "bad", points: failed }];
    const y = { label: "Requests" };
    charts.push({ type: "chart", title: "Answered with an error", note, mark: "bins", x, y, series });
  }
  return charts;
}

function servingTable(run: RunResult): Table {
  const rows = SECTIONS.flatMap(([, own]) =>
    own.map(([label, key, whole]) => [label, figure(run[key], whole ? 0 : 1)]),
  );
  return { type: "table", headings: [], rows, notes: [] };
}

export function runReport(run: RunResult, digest: RunDigest, scenario: Scenario): Report {
  const { completed, failed, error, findings, targets } = run;
  const subjects: Subject[] = [];
  const worst = findings.find(isFailing);
  const found = findingsBlock(findings, subjects, { open: worst !== undefined });
  subjects.push(givenSubject(scenario));
  const isMeasured = completed > 0;
  const isSampled = digest.samples.length > run.usage.length;
  const outcome = `${completed.toLocaleString("en-US")} of ${count(completed + failed, "request")} completed`;
  return {
    kind: "report",
    subjects,
    command: "run",
    verdict: run.verdict,
    answer: [
      ...(worst ? [{ text: `${capitalised(headline(worst))}.` }] : []),
      { text: isMeasured ? `${outcome} in ${duration(run.duration)}.` : `${outcome}.` },
      ...(run.interrupted ? [{ text: INTERRUPTED }] : []),
      ...(isMeasured ? [{ text: run.bottleneck.sentence }] : []),
      ...(error ? [{ label: "First error", text: error }] : []),
      ...(targets && isMeasured ? paragraphsOf(targetLines(targets).slice(1)) : []),
    ],
    tiles: isMeasured
      ? [
          ...servingTiles(run),
          {
            label: "Concurrency",
            value: figure(run.concurrency),
            note: `at most ${figure(run.max_concurrent_requests, 0)}`,
          },
        ]
      : [],
    basis: paragraphsOf(runBasisLines(run)),
    sections: [
      ...section("Findings", found),
      ...section(
        "Latency",
        ...(["ttft", "tpot", "e2e_latency"] as const).map((name) => histogram(run, digest, name)),
      ),
      ...section("Where the time goes", isMeasured && ttftBars(run), isMeasured && usageBars(run)),
      ...section(
        "Over time",
        isSampled &&
          overTime(
            digest,
            "KV pool in use",
            { label: "Mean over workers", unit: "%" },
            (one) => 100 * one.pool_used,
          ),
        isSampled &&
          overTime(digest, "Requests on the workers", { label: "Requests" }, (one) => one.requests),
        ...bySentTime(digest),
      ),
      ...section("As bench_serving prints it", servingTable(run)),
    ],
  };
}
