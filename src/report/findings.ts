import { type Backend, BACKENDS, findDefect } from "../catalog/defects.js";
import type { Outcome } from "../checks/invariant.js";
import { INVARIANTS } from "../checks/monitor.js";
import { type Finding, isUnverified } from "../hunt/finding.js";
import type { Basis } from "../hunt/verdict.js";
import type { Fault } from "../scenario/fault.js";
import { faultsOf, type Scenario } from "../scenario/scenario.js";
import type { RequestSpec } from "../scenario/workload.js";
import { countOf } from "../workload/requests.js";
import { EVIDENCE, presence } from "./defects.js";
import { count, duration, shellWord, WIDTH, wrap } from "./layout.js";

/** Where each finding has been saved. */
export type Saved = ReadonlyMap<Finding, string>;

const LABEL_WIDTH = 17;

const VERBS: Record<Outcome, string> = {
  corruption: "silently corrupts its output",
  crash: "crashes",
  hang: "hangs",
  failure: "fails a request",
  slowdown: "drafts from wrong KV, so speculation gains less",
  delay: "is slow to drop a failed request",
  leak: "leaks memory",
  note: "leaves table entries behind",
};

export function labelled(label: string, text: string): string[] {
  return wrap(`  ${label}`.padEnd(LABEL_WIDTH), text);
}

function isBuiltIn({ invariant }: Finding): boolean {
  return INVARIANTS.some(({ name }) => name === invariant);
}

export function headline(finding: Finding): string {
  const { outcome, server, idle, first_request, time_s, trigger } = finding;
  if (!isBuiltIn(finding))
    return `${server ?? "the deployment"} breaks your invariant after ${duration(time_s)}`;
  const subject = `${outcome === "corruption" || !server ? "the deployment" : server} ${VERBS[outcome]}`;
  if (outcome === "leak" || outcome === "note") return subject;
  if (first_request && trigger !== "fault") {
    if (outcome === "failure") return subject.replace(/a request$/, "the first request");
    return `${subject} ${outcome === "corruption" ? "from" : "on"} the first request`;
  }
  if (idle && time_s < 1) return `${subject} as it starts`;
  return `${subject} after ${duration(time_s)}${idle ? ", even when idle" : ""}`;
}

export function backendOf({ servers }: Scenario): Backend {
  return (
    BACKENDS.find((backend) => backend === servers[0].flags?.disaggregation_transfer_backend) ?? "mooncake"
  );
}

function releasesOf(id: string, { scenario }: Finding): string {
  return presence(findDefect(id), backendOf(scenario), scenario.sglang ?? "");
}

/** The lines that say what happened. */
export function symptomLines(finding: Finding): string[] {
  const { invariant, message, error, scenario, server, dp_rank } = finding;
  const hasDp = scenario.servers.some(
    ({ role, flags }) => server?.startsWith(role) && Number(flags?.dp_size ?? 1) > 1,
  );
  const title = `✗ ${headline(finding)}`;
  return [
    `${title}  ${invariant.padStart(WIDTH - 2 - title.length)}`,
    ...wrap("  ", hasDp ? `${message} (On ${server}'s DP rank ${dp_rank}.)` : message),
    ...(error ? labelled("SGLang prints", error) : []),
  ];
}

const UNEXPLAINED =
  "unexplained: it stays with every known defect off, so it is a mistake in the model or a new SGLang bug";

/** Only the first `explained` causes get their summary. */
export function causeLines(finding: Finding, explained = Infinity): string[] {
  if (finding.defects.length === 0)
    return labelled("Cause", isBuiltIn(finding) ? UNEXPLAINED : "no known defect");
  return finding.defects.flatMap((id, i) => {
    const { summary, evidence } = findDefect(id);
    const title = `${id}: ${releasesOf(id, finding)}; ${EVIDENCE[evidence]}`;
    return [...labelled(i === 0 ? "Cause" : "with", title), ...(i < explained ? labelled("", summary) : [])];
  });
}

function replayLines(finding: Finding, saved: Saved): string[] {
  const path = saved.get(finding);
  return path ? [`${"  Replay".padEnd(LABEL_WIDTH)}pdsim replay ${shellWord(path)}`] : [];
}

/** Whether removing `root`'s cause would remove `finding` too, which takes further defects. */
function followsFrom(finding: Finding, { defects: root }: Finding): boolean {
  const { defects } = finding;
  return root.length > 0 && root.length < defects.length && root.every((id) => defects.includes(id));
}

/** Findings in full. Those with one cause are told together, one for each way in which it shows. */
export function detailedLines(findings: readonly Finding[], saved: Saved): string[] {
  const lines: string[] = [];
  const roots = findings.filter((finding) => !findings.some((root) => followsFrom(finding, root)));
  for (const cause of new Set(roots.map(({ defects }) => defects.join()))) {
    const all = roots.filter(({ defects }) => defects.join() === cause);
    const told = all.filter(
      (finding, i) => !cause || all.findIndex(({ outcome }) => outcome === finding.outcome) === i,
    );
    told.sort((a, b) => a.time_s - b.time_s);
    const [{ workarounds, caveat, trigger, scenario }] = told;
    lines.push(...told.flatMap(symptomLines));
    if (trigger === "fault") lines.push(...labelled("Takes", needs(scenario)));
    if (caveat) lines.push(...labelled("Note", caveat));
    lines.push(...causeLines(told[0]));
    for (const finding of findings.filter((other) => followsFrom(other, told[0]))) {
      const further = finding.defects.filter((id) => !told[0].defects.includes(id));
      lines.push(
        ...labelled("Then", `${finding.outcome}, through ${further.join(" and ")}: ${finding.message}`),
      );
    }
    workarounds.forEach((text, i) =>
      lines.push(...labelled(i === 0 ? "Avoid it" : "or", `${text} (simulated: no violation)`)),
    );
    lines.push(...told.flatMap((finding) => replayLines(finding, saved)), "");
  }
  return lines;
}

function faultText({ point, action, target, side }: Fault): string {
  const where = side ? `${side}'s ${point}` : point;
  if (action === "abort") return `an abort${target && target !== "both" ? ` on ${target}` : ""} at ${where}`;
  if (action === "kill") return `${target ?? "a worker"} dying at ${where}`;
  if (action === "partition" || action === "stall")
    return `a ${action}${target ? ` of ${target}` : ""} at ${where}`;
  const adjectives = {
    delay: "delayed",
    drop: "lost",
    fail: "failed",
    block: "blocked",
    overtake: "late-landing",
  };
  return `a ${adjectives[action]} ${point}${side ? ` (${side})` : ""}`;
}

function optionsOf(request: RequestSpec): string[] {
  const { stream, n = 1, room, routed_dp_rank, disagg_prefill_dp_rank, grammar_error } = request;
  return [
    stream === false && "no streaming",
    n > 1 && "n > 1",
    room !== undefined && (room === 0 ? "bootstrap_room 0" : "a chosen bootstrap_room"),
    routed_dp_rank !== undefined && "routed_dp_rank",
    disagg_prefill_dp_rank !== undefined && "disagg_prefill_dp_rank",
    grammar_error && "a grammar that refuses the first token",
  ].filter((text) => typeof text === "string");
}

/** What it takes to trigger a finding, read off its smallest scenario. */
export function needs(scenario: Scenario): string {
  const { workload, idle_s } = scenario;
  const requests = workload?.kind === "requests" ? workload.requests : [];
  const faults = [...new Set(faultsOf(scenario).map(faultText))];
  const parts = [...faults, ...new Set(requests.flatMap(optionsOf))];
  if (requests.length > (faults.length > 0 ? 1 : 0)) {
    const { input_len, output_len } = requests.reduce((a, b) =>
      b.input_len + b.output_len > a.input_len + a.output_len ? b : a,
    );
    const size = `${input_len.toLocaleString("en-US")} + ${count(output_len, "token")}`;
    parts.push(`${count(requests.length, "request")} of ${requests.length > 1 ? "up to " : ""}${size}`);
  }
  if (workload && workload.kind !== "requests")
    parts.push(`${count(countOf(workload), "request")} of the given load`);
  if (idle_s) parts.push(`${duration(idle_s)} idle`);
  return parts.join(", ") || "no traffic";
}

/** These only make a made-up server small. */
const SIZE_FLAGS = ["max_total_tokens", "max_mamba_cache_size", "num_reserved_decode_tokens"];

/** What is left of a deployment after shrinking, which is what the finding needs of it. */
function deploymentText(scenario: Scenario): string {
  const { model, servers } = scenario;
  const sides = servers.flatMap(({ role, flags = {} }) => {
    const named = Object.entries(flags).filter(
      ([name]) => !SIZE_FLAGS.includes(name) && name !== "disaggregation_transfer_backend",
    );
    const text = named
      .map(([name, value]) => (value === true ? name : `${name} ${String(value)}`))
      .join(", ");
    return text ? `${role}: ${text}` : [];
  });
  return `${backendOf(scenario)}, ${typeof model === "object" ? model.layout : model}${sides.length > 0 ? ` (${sides.join("; ")})` : ""}`;
}

/** Two lines a finding: its cause and releases, and what it takes. */
export function briefLines(findings: readonly Finding[], withDeployment = false): string[] {
  return findings.flatMap((finding) => {
    const { outcome, defects, invariant, scenario, message } = finding;
    const causes = defects.map((id) => `${id} (${releasesOf(id, finding)})`).join(" with ");
    const lead = `  ${outcome}`.padEnd(14);
    const takes = `takes ${needs(scenario)}${isUnverified(scenario) ? " (unverified)" : ""}`;
    const details = withDeployment ? `${takes}, on ${deploymentText(scenario)}` : takes;
    return [
      ...wrap(lead, causes || `unexplained ${invariant}: ${message}`),
      ...wrap(" ".repeat(lead.length), details),
    ];
  });
}

export function basisLines({ sglang, gpu, model, assumptions }: Basis): string[] {
  return [
    ...wrap("", `Simulated: SGLang ${sglang}, ${model} on ${gpu}.`),
    ...assumptions.flatMap((text) => wrap("  ", text)),
  ];
}

export function unmodelledLines({ unmodelled }: Basis, withheld: number): string[] {
  if (unmodelled.length === 0) return [];
  const withholding =
    withheld > 0
      ? ` ${count(withheld, "finding")} on the paths that this replaces ${withheld === 1 ? "is" : "are"} withheld.`
      : "";
  return [...wrap("", `Not modelled: ${unmodelled.join("; ")}.${withholding}`), ""];
}
