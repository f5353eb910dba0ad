import { RELEASES } from "../catalog/releases.js";
import { isFailing } from "../checks/invariant.js";
import type { Deployment } from "../scenario/deployment.js";
import { resolve } from "../scenario/resolve.js";
import type { Scenario } from "../scenario/scenario.js";
import { firstRequests, typicalWorkload } from "../workload/samples.js";
import { loadedArbitrary } from "./arbitraries/scenarios.js";
import { blame } from "./blame.js";
import { type Extensions, ifValid } from "./examine.js";
import { type Finding, worstFirst } from "./finding.js";
import { explain, runGiven } from "./given.js";
import { distinct } from "./distinct.js";
import { metered } from "./meter.js";
import { polish } from "./polish.js";
import { type Lead, Search } from "./search.js";
import type { Feature, Swarm } from "./swarm.js";
import { switchedOff, without } from "./switches.js";
import { type Basis, basisOf, type Evidence, isWithheld, type Verdict, verdictOf } from "./verdict.js";
import { candidatesFor } from "./workarounds.js";

export interface CheckOptions extends Extensions, Pick<Evidence, "failOn"> {
  /** Scenarios for the search over other loads and faults. It stops sooner on a large deployment. 0 skips it. */
  runs?: number;
  /** Asked often. Once it is true, the check explains what it has found and returns. */
  stopped?: () => boolean;
}

export interface CheckResult extends Basis {
  verdict: Verdict;
  /** Whether it was stopped early. The verdict is then never `clean`. */
  interrupted: boolean;
  /** Whether the workload was the user's or a typical one. */
  workload: "given" | "typical";
  warmed_up: boolean;
  requests: number;
  completed: number;
  failed: number;
  /** The first failed request's error. */
  error: string | null;
  /** Scenarios searched with the deployment fixed. */
  runs: number;
  findings: Finding[];
  /** Findings left out because an unmodelled feature replaces their path. */
  withheld: number;
  /** Only when the input names no release: the older ones on which its load or idling would break, and why. */
  older_releases: { sglang: string; defects: string[] }[];
}

const DAY_S = 86_400;
const SEARCH_RUNS = 1200;
const SEARCH_WORK = 400_000;
const POLISH_WORK = 60_000;
const BATCH_RUNS = 8;
/** Older releases are tried on no more of a long load than this. */
const SAMPLE_PROMPTS = 256;
const SAMPLE_IDLE_S = 3 * 3600;

const LONG_LOADS: readonly Feature[] = ["long-prompts", "long-outputs", "borderline-prompts"];

/** Filling a real pool takes thousands of times the work of a short request, so most faults are tried on short ones. */
const EPISODES: readonly ((swarm: Swarm) => Swarm)[] = [
  (swarm) => ({
    ...swarm,
    features: new Set([...swarm.features].filter((feature) => !LONG_LOADS.includes(feature))),
  }),
  (swarm) => ({ ...swarm, actions: swarm.actions.filter((action) => action === "abort") }),
];

/** The deployment with nothing happening to it. */
function bare({ workload: _, idle_s: __, servers, ...scenario }: Scenario): Scenario {
  return { ...scenario, servers: servers.map(({ faults: _, ...server }) => server) };
}

/** Runs the workload and an idle day under every invariant, then searches other loads and faults. */
export function check(scenario: Scenario, settings: CheckOptions = {}): CheckResult {
  let scenarios = 0;
  const options: CheckOptions = {
    ...settings,
    onRun(examination) {
      settings.onProgress?.(() => `${scenarios} scenarios run`);
      scenarios++;
      settings.onRun?.(examination);
    },
  };
  const deployment = resolve(scenario);
  const loaded = { ...scenario, workload: scenario.workload ?? typicalWorkload(deployment) };
  const idle = { ...bare(scenario), idle_s: DAY_S };

  const [idleRun, loadRun] = [idle, loaded].map((variant) => runGiven(variant, options, [], options.stopped));
  // Requests that were cut off have not failed.
  const failed =
    options.stopped?.() && !loadRun.tally.crashed
      ? Number(loadRun.tally.firstFailure !== undefined)
      : loadRun.tally.failed;
  const given = firstOfEach([...explain(idleRun, options), ...explain(loadRun, options)]);
  const shown = given.filter((finding) => !isWithheld(finding, deployment));
  addWorkarounds(
    shown.filter((finding) => finding.given && isFailing(finding)),
    [idle, loaded],
    options,
  );

  const { runs, findings: others } = searchAround(scenario, given, options);
  const findings = [...shown, ...others.filter((finding) => !isWithheld(finding, deployment))].sort(
    worstFirst,
  );
  const withheld = given.filter((finding) => isFailing(finding) && !shown.includes(finding)).length;
  const older = scenario.sglang === undefined ? olderReleases(idle, loaded, deployment, options) : [];
  const interrupted = options.stopped?.() ?? false;
  return {
    ...basisOf(deployment),
    verdict: verdictOf({ findings, withheld, failed, deployment, interrupted, failOn: options.failOn }),
    interrupted,
    workload: scenario.workload ? "given" : "typical",
    warmed_up: idleRun.tally.warmedUp,
    requests: loadRun.tally.requests,
    completed: loadRun.tally.completed,
    failed,
    error: loadRun.tally.firstFailure?.message ?? null,
    runs,
    findings,
    withheld: given.length + others.length - findings.length,
    older_releases: older,
  };
}

/** What happens with no traffic need not be said again of the workload. */
function firstOfEach(findings: readonly Finding[]): Finding[] {
  const keyOf = ({ invariant, defects }: Finding): string => `${invariant} ${defects.join()}`;
  return findings.filter(
    (finding, i) => findings.findIndex((other) => keyOf(other) === keyOf(finding)) === i,
  );
}

/** A change is offered if the whole input then runs with nothing wrong but what other findings already explain. */
function addWorkarounds(
  findings: readonly Finding[],
  variants: readonly Scenario[],
  options: CheckOptions,
): void {
  const blamed = [...new Set(findings.flatMap(({ defects }) => defects))];
  for (const id of blamed) {
    const own = findings.filter(({ defects }) => defects.includes(id));
    const others = blamed.filter((other) => !own.some(({ defects }) => defects.includes(other)));
    let changed = false;
    for (const candidate of candidatesFor(id, variants[0])) {
      if (changed && !candidate.isUpgrade) continue;
      const works = (variant: Scenario): boolean => {
        const run = ifValid(() =>
          runGiven(candidate.apply(without(variant, others)), options, [], options.stopped),
        );
        return (
          run !== undefined &&
          !options.stopped?.() &&
          run.tally.failed === 0 &&
          !run.violations.some(isFailing)
        );
      };
      if (!variants.every(works)) continue;
      changed = true;
      for (const { workarounds } of own)
        if (!workarounds.includes(candidate.text)) workarounds.push(candidate.text);
    }
  }
}

function searchAround(
  scenario: Scenario,
  given: readonly Finding[],
  options: CheckOptions,
): { runs: number; findings: Finding[] } {
  const { sglang, defects, seed = 0 } = scenario;
  const { servers, ...rest } = bare(scenario);
  // Two workers of a kind can do all that more can.
  const deployment = {
    ...rest,
    servers: servers.map((server) => ((server.count ?? 1) > 2 ? { ...server, count: 2 } : server)),
  };
  const known = given.flatMap((finding) => (finding.defects.length === 1 ? finding.defects : []));
  const leads: Lead[] = [];
  let runs = 0;
  for (const [episode, narrow] of EPISODES.entries()) {
    if (options.stopped?.()) break;
    const meter = metered(SEARCH_WORK, options);
    const searched = new Search({
      ...meter,
      spent: () => meter.spent() || (options.stopped?.() ?? false),
      sglang,
      defects: switchedOff(defects, known),
      seed,
      episode,
      runs: Math.ceil((options.runs ?? SEARCH_RUNS) / EPISODES.length),
      batchRuns: BATCH_RUNS,
      arbitrary: (swarm, switches) => loadedArbitrary(narrow(swarm), { ...deployment, defects: switches }),
    }).run();
    runs += searched.runs;
    leads.push(...searched.leads);
    known.push(...searched.leads.flatMap((lead) => (lead.defects.length === 1 ? lead.defects : [])));
  }
  const found = distinct(leads).map((lead) =>
    polish(lead, { ...metered(POLISH_WORK, options), defects, fixedDeployment: true }),
  );
  return { runs, findings: distinct([...given, ...found]).filter((finding) => found.includes(finding)) };
}

function olderReleases(
  idle: Scenario,
  loaded: Scenario,
  { release }: Deployment,
  options: CheckOptions,
): CheckResult["older_releases"] {
  const sample = loaded.workload && firstRequests(loaded.workload, SAMPLE_PROMPTS);
  const variants = [
    { ...idle, idle_s: SAMPLE_IDLE_S },
    { ...loaded, workload: sample },
  ];
  return RELEASES.filter((name) => name !== release.name).flatMap((sglang) => {
    for (const variant of options.stopped?.() ? [] : variants) {
      const run = ifValid(() => runGiven({ ...variant, sglang }, options));
      const violation = run?.violations.find(isFailing);
      if (run && violation)
        return { sglang, defects: blame(run.scenario, violation.invariant, options).defects };
    }
    return [];
  });
}
