import { findDefect, isPresent } from "../../../catalog/defects.js";
import { findRelease, RELEASES } from "../../../catalog/releases.js";
import { isFailing, OUTCOMES } from "../../../checks/invariant.js";
import type { Finding } from "../../../hunt/finding.js";
import { EVIDENCE, presence } from "../../../report/defects.js";
import { backendOf, briefLines, detailedLines, headline } from "../../../report/findings.js";
import { capitalised } from "../../../report/layout.js";
import { paragraphsOf } from "../../../report/paragraphs.js";
import type { Scenario } from "../../../scenario/scenario.js";
import { countOf } from "../../../workload/requests.js";
import { firstRequests } from "../../../workload/samples.js";
import { type Subject, subjectOf } from "../../payload.js";
import type { Bars, Findings, Releases } from "./model.js";

/** A trace's rows are embedded, so this bounds the page. */
const MOST_REQUESTS = 500;

/** The input itself, for the explorer. */
export function givenSubject(scenario: Scenario): Subject {
  const { workload } = scenario;
  if (!workload || countOf(workload) <= MOST_REQUESTS) return subjectOf("The given load", scenario);
  const start = { ...scenario, workload: firstRequests(workload, MOST_REQUESTS) };
  return subjectOf(`The given load's first ${MOST_REQUESTS} requests`, start);
}

/** Adds each finding to `subjects`, so that it opens in the explorer. */
export function findingsBlock(
  findings: readonly Finding[],
  subjects: Subject[],
  { open = false, withDeployment = false } = {},
): Findings | undefined {
  const items = findings.map((finding, i) => {
    const { outcome, scenario, invariant, defects } = finding;
    const symptom = headline(finding);
    const cause = defects.join(" with ") || `unexplained ${invariant}`;
    const brief = briefLines([finding], withDeployment).map((line) => line.trim());
    const takes = brief.slice(brief.findLastIndex((line) => line.startsWith("takes "))).join(" ");
    const isRepeat = findings
      .slice(0, i)
      .some((other) => other.outcome === outcome && other.defects.join() === defects.join());
    return {
      subject: subjects.push(subjectOf(`${cause}: ${symptom}`, scenario, invariant)) - 1,
      outcome,
      // In a long list many share a symptom, and the cause tells them apart.
      title: open ? capitalised(symptom) : cause,
      brief: `${open ? cause : capitalised(symptom)} · ${takes}`,
      details: [
        ...paragraphsOf(detailedLines([finding], new Map()).slice(1)),
        { label: "Invariant", text: invariant },
      ],
      open: open && !isRepeat,
    };
  });
  return items.length > 0 ? { type: "findings", items } : undefined;
}

export function outcomeBars(findings: readonly Finding[]): Bars | undefined {
  const groups = OUTCOMES.map((outcome) => findings.filter((finding) => finding.outcome === outcome));
  const most = Math.max(...groups.map(({ length }) => length));
  const rows = groups
    .filter(({ length }) => length > 0)
    .map((group): Bars["rows"][number] => ({
      label: group[0].outcome,
      text: String(group.length),
      size: group.length / most,
      tone: isFailing(group[0]) ? "bad" : "muted",
    }));
  return rows.length > 0
    ? { type: "bars", title: "Findings by outcome", note: "Worst first", rows }
    : undefined;
}

/** The releases that have each defect that was blamed, on the backend on which it was found. */
export function releasesBlock(findings: readonly Finding[], current: string): Releases | undefined {
  const backends = new Map(
    findings.flatMap(({ defects, scenario }) =>
      defects.map((id) => [`${id} ${backendOf(scenario)}`, [findDefect(id), backendOf(scenario)]] as const),
    ),
  );
  const rows = [...backends.values()].map(([defect, backend]) => ({
    defect: defect.id,
    text: `${backend}: ${presence(defect, backend, current)}; ${EVIDENCE[defect.evidence]}`,
    present: RELEASES.map((release) => isPresent(defect, findRelease(release), backend)),
  }));
  return rows.length > 0 ? { type: "releases", current, rows } : undefined;
}
