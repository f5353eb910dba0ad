import { byOutcome, isFailing, type Outcome } from "../checks/invariant.js";
import { blame } from "../hunt/blame.js";
import { examine } from "../hunt/examine.js";
import { isWithheld } from "../hunt/verdict.js";
import type { Scenario } from "../scenario/scenario.js";
import { firstRequests } from "../workload/samples.js";

/** A finding in short. The keys are those of the JSON output. */
export interface Breakage {
  outcome: Outcome;
  message: string;
  /** Empty when it is unexplained, or was not looked into. */
  defects: string[];
}

/** Corruption is silent, so even a plain run checks this many requests. A wrong layout shows in the first. */
export const CHECKED_REQUESTS = 16;

export function startOf({ workload, idle_s: _, ...scenario }: Scenario, count = CHECKED_REQUESTS): Scenario {
  return { ...scenario, workload: workload && firstRequests(workload, count) };
}

/** The worst thing that a client would notice in a short run under every invariant. It is blamed, but not shrunk. */
export function breakageOf(scenario: Scenario): Breakage | undefined {
  const { run, monitor } = examine(scenario);
  for (const { invariant, outcome, message } of monitor.violations.filter(isFailing).sort(byOutcome)) {
    const { defects } = blame(scenario, invariant);
    if (!isWithheld({ defects }, run.deployment)) return { outcome, message, defects };
  }
  return undefined;
}
