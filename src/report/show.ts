import { flagText } from "../input/flag-values.js";
import { formatProblem } from "../input/problems.js";
import type { ResolvedServer } from "../scenario/describe.js";
import type { FlagValue } from "../scenario/scenario.js";
import { describeWorkload, withoutRows } from "../workload/describe.js";
import { jsonText, WIDTH } from "./layout.js";
import type { Overview, ShownServer } from "./overview.js";
import { printable } from "./printable.js";

const LABEL_WIDTH = 12;

export function headingOf({ number, label }: { number: number; label: string }): string {
  return `== Alternative ${number}: ${label.replaceAll("\n", " ")}`;
}

export function formatOverviewJson(overview: Overview): string {
  const brief = <T extends Overview>(one: T): T => ({
    ...one,
    workload: one.workload && withoutRows(one.workload),
  });
  return printable(jsonText({ ...brief(overview), alternatives: overview.alternatives?.map(brief) }));
}

export function formatOverview(overview: Overview): string {
  if (overview.alternatives) {
    const parts = overview.alternatives.map((one) => `${printable(headingOf(one))}\n${formatOverview(one)}`);
    return parts.join("\n");
  }
  const { sglang, gpu, servers, mirrored, router, workload, defects = {}, idle_s: idleS, seed } = overview;
  const sections = [
    [`SGLang ${sglang}${gpu === null ? "" : ` on ${gpu}`}`],
    ...[...servers, ...(mirrored ? [mirrored] : [])].map(serverLines),
    [
      ...wrapped("router", router ? settings(router) : ["none given"]),
      ...wrapped("workload", workload ? settings(describeWorkload(workload)) : ["none given"]),
      ...wrapped("scenario", settings({ seed, idle_s: idleS })),
      ...wrapped("defects", settings(defects)),
    ],
    listed("Not modelled, so no verdict can be clean", overview.unmodelled),
    listed("Assumed", overview.assumptions),
    overview.problems.map((problem) => `${problem.severity}: ${formatProblem(problem)}`),
  ];
  const blocks = sections.filter((lines) => lines.length > 0).map((lines) => lines.join("\n"));
  return printable(`${blocks.join("\n\n")}\n`);
}

function serverLines({
  role,
  count,
  flags,
  unsettled = {},
  env = {},
  source,
  mirrored,
  resolved,
}: ShownServer): string[] {
  const { disaggregation_mode: _role, ...others } = flags;
  const where = mirrored ? "  (assumed)" : source ? `  (${source.file}:${source.line})` : "";
  return [
    `${role ?? "server of unknown role"}${count > 1 ? ` × ${count}` : ""}${where}`,
    ...wrapped("  flags", Object.entries(others).map(flagText)),
    ...wrapped("  unknown", Object.entries(unsettled).map(flagText)),
    ...wrapped("  env", settings(env)),
    ...(resolved ? resolvedLines(resolved) : []),
  ];
}

function resolvedLines({ model, layout, gpu: _gpu, memory, ...rest }: ResolvedServer): string[] {
  const free = `${memory.before_weights_gib} GiB free before the weights, ${memory.after_weights_gib} after`;
  return [
    ...wrapped("  model", [`${model} (${layout})`]),
    ...wrapped("  memory", [memory.estimated ? `${free} (estimated)` : free]),
    ...wrapped("  per rank", settings(rest)),
  ];
}

function settings(record: object): string[] {
  return Object.entries(record).flatMap(([key, value]: [string, FlagValue | null | undefined]) =>
    value === undefined || value === null ? [] : `${key}=${String(value)}`,
  );
}

function listed(title: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : [`${title}:`, ...items.map((item) => `  ${item}`)];
}

/** Items after a label, filled into lines. A line break inside an item cannot pass for a line of the report. */
function wrapped(label: string, items: readonly string[]): string[] {
  const lines: string[] = [];
  for (const item of items.map((text) => text.replaceAll("\n", "\\n"))) {
    const last = lines.length - 1;
    if (last >= 0 && lines[last].length + item.length + 2 <= WIDTH) lines[last] += `  ${item}`;
    else lines.push((last < 0 ? label : "").padEnd(LABEL_WIDTH) + item);
  }
  return lines;
}
