import { type DefectSwitches, defectsInForce } from "../catalog/behaviour.js";
import { type Backend, BACKENDS } from "../catalog/defects.js";
import { findRelease } from "../catalog/releases.js";
import type { Scenario } from "../scenario/scenario.js";

/** The ids of the defects that a release has on any of these backends, once `switches` are applied. */
export function defectIds(
  sglang: string | undefined,
  switches?: DefectSwitches,
  backends: readonly Backend[] = BACKENDS,
): string[] {
  const release = findRelease(sglang);
  return [
    ...new Set(backends.flatMap((backend) => defectsInForce(release, backend, switches).map(({ id }) => id))),
  ];
}

/** `switches` with these defects off as well. It is frozen, so that the behaviour it gives is worked out once. */
export function switchedOff(switches: DefectSwitches | undefined, ids: readonly string[]): DefectSwitches {
  const next = { ...switches };
  for (const id of ids) next[id] = false;
  return Object.freeze(next);
}

export function without(scenario: Scenario, ids: readonly string[]): Scenario {
  return { ...scenario, defects: switchedOff(scenario.defects, ids) };
}
