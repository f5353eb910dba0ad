import { findDefect } from "../catalog/defects.js";
import type { Scenario } from "../scenario/scenario.js";
import { blame, type Cause, minimise } from "./blame.js";
import { breaks, examine, type Extensions } from "./examine.js";
import { type Finding, findingOf } from "./finding.js";
import { shrink, type ShrinkOptions } from "./shrink.js";
import { defectIds, switchedOff, without } from "./switches.js";

export interface PolishOptions extends Extensions, ShrinkOptions {
  /** The switches that the user asked for. Any others are kept only where they are needed. */
  defects: Scenario["defects"];
}

/**
 * The smallest scenario for a cause, on a release as close to the real one as possible: another
 * defect stays off only if it would strike first, or would break the same invariant by itself.
 */
export function smallestScenario(cause: Cause, invariant: string, options: PolishOptions): Scenario {
  const { defects } = cause;
  const shows = (scenario: Scenario): boolean =>
    breaks(scenario, invariant, options) &&
    (defects.length === 0 || !breaks(without(scenario, defects), invariant, options));

  function unswitch(scenario: Scenario): Scenario {
    if (defects.length === 0) return scenario;
    const off = Object.keys(scenario.defects ?? {}).filter(
      (id) => !scenario.defects?.[id] && options.defects?.[id] !== false,
    );
    const withOff = (ids: readonly string[]): Scenario =>
      without({ ...scenario, defects: options.defects }, ids);
    const holds = (ids: readonly string[]): boolean => shows(withOff(ids));
    return withOff(holds([]) ? [] : minimise(off, holds));
  }

  const others = defectIds(cause.scenario.sglang, options.defects).filter((id) => !defects.includes(id));
  const alone = switchedOff(options.defects, others);
  // Otherwise a fault could be dropped because some other defect does its work.
  const suffices = (scenario: Scenario): boolean =>
    defects.length === 0 || breaks({ ...scenario, defects: alone }, invariant, options);

  const smallest = shrink(
    unswitch(cause.scenario),
    (scenario) => shows(scenario) && suffices(scenario),
    options,
  );
  return options.spent() ? smallest : unswitch(smallest);
}

/** Turns what a search has found into a finding. */
export function polish(lead: Cause & { invariant: string }, options: PolishOptions): Finding {
  // One mistake breaks several invariants, and the catalogue knows which comes first.
  const catalogued = lead.defects.map((id) => findDefect(id).invariant);
  const invariant = catalogued.find((name) => breaks(lead.scenario, name, options)) ?? lead.invariant;
  let cause: Cause = lead;
  let scenario = smallestScenario(cause, invariant, options);
  if (cause.defects.length > 1) {
    // The smaller scenario may need fewer of them.
    const again = blame({ ...scenario, defects: lead.scenario.defects }, invariant, options);
    if (again.defects.length < cause.defects.length && breaks(again.scenario, invariant, options)) {
      cause = again;
      scenario = smallestScenario(cause, invariant, options);
    }
  }
  const violation = examine(scenario, options).monitor.violationOf(invariant);
  return findingOf(violation, cause.defects, scenario, false);
}
