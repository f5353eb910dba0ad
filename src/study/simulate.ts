import { isFailing } from "../checks/invariant.js";
import { createRun } from "../cluster/run.js";
import { deploymentOf, type Extensions } from "../hunt/examine.js";
import { type Finding, worstFirst } from "../hunt/finding.js";
import { explain, type GivenRun, runGiven, Tally } from "../hunt/given.js";
import { type Basis, basisOf, type Evidence, isWithheld, type Verdict, verdictOf } from "../hunt/verdict.js";
import type { Scenario } from "../scenario/scenario.js";
import { firstRequests, typicalWorkload } from "../workload/samples.js";
import { ServingMeter, type ServingMetrics } from "./metrics.js";

export interface SimulateOptions extends Extensions, Pick<Evidence, "failOn"> {
  /** Checks every invariant over the whole run, which is several times slower. */
  check?: boolean;
}

export type RunResult = Basis &
  ServingMetrics & {
    verdict: Verdict;
    workload: "given" | "typical";
    /** Requests that failed, never finished, or were never sent because a server had crashed. */
    failed: number;
    /** The first failed request's error. */
    error: string | null;
    /** How many of the first requests ran under every invariant. */
    checked: number;
    findings: Finding[];
    withheld: number;
  };

/** Corruption is silent, so even a plain run checks this many requests. A wrong layout shows in the first. */
const CHECKED_REQUESTS = 16;

/** Simulates a scenario's workload and measures it as bench_serving would. */
export function simulate(input: Scenario, options: SimulateOptions = {}): RunResult {
  const deployment = deploymentOf(input, options);
  const scenario = { ...input, workload: input.workload ?? typicalWorkload(deployment) };
  const meter = new ServingMeter();
  const tally = new Tally(scenario, options.onProgress);
  const observers = [meter.observer, tally.observer];

  let checked: GivenRun;
  if (options.check) checked = runGiven(scenario, options, observers);
  else {
    createRun(scenario, observers, { deployment }).finish();
    // A run is repeatable, so one that went wrong is run again, watched, to find out why.
    const wentWrong = tally.crashed || tally.failed > 0;
    const workload = wentWrong ? scenario.workload : firstRequests(scenario.workload, CHECKED_REQUESTS);
    checked = runGiven({ ...scenario, workload, idle_s: wentWrong ? scenario.idle_s : undefined }, options);
  }
  const violations = options.check ? checked.violations : checked.violations.filter(isFailing);
  const all = explain({ ...checked, violations }, options);
  const findings = all.filter((finding) => !isWithheld(finding, deployment)).sort(worstFirst);
  const withheld = all.length - findings.length;
  const { failed } = tally;
  return {
    ...basisOf(deployment),
    verdict: verdictOf({ findings, withheld, failed, deployment, failOn: options.failOn }),
    workload: input.workload ? "given" : "typical",
    ...meter.metrics,
    failed,
    error: tally.firstFailure?.message ?? null,
    checked: checked.tally.requests,
    findings,
    withheld,
  };
}
