import { produce } from "immer";
import { resolve } from "../scenario/resolve.js";
import { faultsOf, type Scenario } from "../scenario/scenario.js";
import { breaks, type Extensions } from "./examine.js";
import { defectIds, without } from "./switches.js";

export interface Cause {
  /** A minimal set: with any one of them off, the violation goes. Empty when it stays with every defect off. */
  readonly defects: string[];
  /** The scenario with only those defects on. Its timing may have been adjusted. */
  readonly scenario: Scenario;
}

/** A defect that only shifts the timing is not a cause, so each is also tried off with the faults nudged. */
const NUDGES = [0.5, 0.9, 1.1, 2];

/** A minimal subset of `candidates` for which `holds`, given that it holds for all of them and not for none. */
export function minimise<T>(
  candidates: readonly T[],
  holds: (subset: readonly T[]) => boolean,
  kept: readonly T[] = [],
): T[] {
  if (candidates.length <= 1) return [...candidates];
  const first = candidates.slice(0, candidates.length >> 1);
  const second = candidates.slice(first.length);
  if (holds([...kept, ...first])) return minimise(first, holds, kept);
  if (holds([...kept, ...second])) return minimise(second, holds, kept);
  const fromSecond = minimise(second, holds, [...kept, ...first]);
  return [...minimise(first, holds, [...kept, ...fromSecond]), ...fromSecond];
}

function nudged(scenario: Scenario, factor: number): Scenario {
  return produce(scenario, (draft) => {
    for (const fault of faultsOf(draft)) {
      if (fault.after_s) fault.after_s *= factor;
      if (fault.for_s) fault.for_s *= factor;
    }
  });
}

/** Finds by experiment which defects make a scenario break an invariant. The release's other behaviours stay. */
export function blame(scenario: Scenario, invariant: string, extensions?: Extensions): Cause {
  const backends = resolve(scenario).servers.map(({ backend }) => backend);
  const suspects = defectIds(scenario.sglang, scenario.defects, backends);
  const only = (base: Scenario, on: readonly string[]): Scenario =>
    without(
      base,
      suspects.filter((id) => !on.includes(id)),
    );
  const holds = (on: readonly string[], base = scenario): boolean =>
    breaks(only(base, on), invariant, extensions);

  let base = scenario;
  let defects = holds([]) ? [] : minimise(suspects, holds);
  const timings = [scenario, ...new Set(NUDGES.map((factor) => nudged(scenario, factor)))];
  for (const id of defects) {
    const rest = defects.filter((other) => other !== id);
    const timing = timings.find((variant, i) => (i === 0 || variant !== scenario) && holds(rest, variant));
    if (timing) [base, defects] = [timing, rest];
  }
  return { defects, scenario: only(base, defects) };
}

/** Each independent cause in turn: what is left once the causes so far are off. */
export function blameAll(scenario: Scenario, invariant: string, extensions?: Extensions): Cause[] {
  const causes: Cause[] = [];
  for (let rest = scenario; ;) {
    const cause = blame(rest, invariant, extensions);
    causes.push(cause);
    rest = without(rest, cause.defects);
    if (cause.defects.length === 0 || !breaks(rest, invariant, extensions)) return causes;
  }
}
