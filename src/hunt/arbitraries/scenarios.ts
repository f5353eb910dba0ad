import fc from "fast-check";
import { InputError } from "../../kernel/errors.js";
import { resolve } from "../../scenario/resolve.js";
import type { Scenario } from "../../scenario/scenario.js";
import type { Swarm } from "../swarm.js";
import { deploymentArbitrary } from "./deployments.js";
import { loadArbitrary, scaleOf } from "./loads.js";

/** Whole scenarios on the release that `base` names. A deployment that SGLang would not start with gives undefined. */
export function scenarioArbitrary(
  swarm: Swarm,
  base: Omit<Scenario, "servers">,
): fc.Arbitrary<Scenario | undefined> {
  return fc.tuple(deploymentArbitrary(swarm), loadArbitrary(swarm)).map(([servers, addLoad]) => {
    const deployment = { ...base, ...servers };
    try {
      return addLoad(deployment, scaleOf(resolve(deployment)));
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  });
}

/** Loads and faults for a deployment that stays as it is. */
export function loadedArbitrary(swarm: Swarm, deployment: Scenario): fc.Arbitrary<Scenario> {
  const scale = scaleOf(resolve(deployment));
  return loadArbitrary(swarm).map((addLoad) => addLoad(deployment, scale));
}
