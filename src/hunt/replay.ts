import { byOutcome } from "../checks/invariant.js";
import type { RequestRecord } from "../checks/ledger.js";
import type { SimEvent } from "../events/events.js";
import type { Scenario } from "../scenario/scenario.js";
import { blame } from "./blame.js";
import { examine, type Extensions } from "./examine.js";
import { type Finding, findingOf } from "./finding.js";
import { type Basis, basisOf } from "./verdict.js";

export interface Replay extends Basis {
  /** Null if the scenario breaks nothing. */
  finding: Finding | null;
  /** Every event of the run. */
  events: SimEvent[];
  /** The event that shows the violation, and the request that it concerns. */
  focus: { eventId: number; request: number } | null;
  requests: ReadonlyMap<number, RequestRecord>;
}

export interface ReplayOptions extends Extensions {
  /** The violation to tell, if the run has it. Otherwise the worst. */
  invariant?: string;
}

/** Runs a scenario again, keeping its events, and blames its violation afresh. */
export function replay(scenario: Scenario, options: ReplayOptions = {}): Replay {
  const events: SimEvent[] = [];
  const { run, monitor } = examine(scenario, options, [{ any: (event) => events.push(event) }]);
  const violations = monitor.violations.sort(byOutcome);
  const violation = violations.find(({ invariant }) => invariant === options.invariant) ?? violations.at(0);
  return {
    ...basisOf(run.deployment),
    finding: violation
      ? findingOf(violation, blame(scenario, violation.invariant, options).defects, scenario, true)
      : null,
    events,
    focus: violation ? { eventId: violation.eventId, request: violation.request } : null,
    requests: monitor.ledger.requests,
  };
}
