import { findArchitecture } from "../catalog/architectures.js";
import type { Speculation } from "./deployment.js";
import type { Launch } from "./launch.js";
import { LIMITS } from "./limits.js";

const DEFAULT_STEPS = 3;
/** An assumption: the chance that a draft token is accepted, given that those before it were. */
const ACCEPT_ODDS = 0.7;

/** A made-up model is taken to have one. */
function draftLayersOf({ model }: Launch): number {
  return model.architecture === undefined ? 1 : (findArchitecture(model.architecture)?.draft_layers ?? 0);
}

/** What keeps this server's speculation from being modelled, as the user would write it. */
export function unmodelledSpeculation(launch: Launch): string | undefined {
  const { flags, behaviour } = launch;
  const algorithm = flags.text("speculative_algorithm");
  if (algorithm === undefined) return undefined;
  const written = `--speculative-algorithm ${algorithm.slice(0, 80)}`;
  if (!["EAGLE", "NEXTN"].includes(algorithm.toUpperCase())) return written;
  if (draftLayersOf(launch) === 0) return `${written} with this model's draft`;
  if ((flags.number("speculative_eagle_topk", 1) ?? 1) > 1) return `${written} with a top-k above 1`;
  if ((flags.number("pp_size") ?? 1) > 1) return `${written} with --pp-size`;
  // The releases from before it could overlap also test for memory in another way.
  return behaviour.sizing.speculationOverlap === "never" ? `${written} in this release` : undefined;
}

/** `_handle_speculative_decoding`'s say on overlap, given what the other settings have made of it. */
export function overlapUnderSpeculation({ flags, env, behaviour }: Launch, overlap: boolean): boolean {
  const rule = behaviour.sizing.speculationOverlap;
  if (!flags.has("speculative_algorithm") || rule === "always") return overlap;
  if (rule === "opt-out") return overlap && env.isOn("SGLANG_ENABLE_SPEC_V2", true);
  return rule === "opt-in" && env.isOn("SGLANG_ENABLE_SPEC_V2", false);
}

export function resolveSpeculation(launch: Launch, overlap: boolean): Speculation | undefined {
  const { flags, env, behaviour } = launch;
  if (!flags.has("speculative_algorithm") || unmodelledSpeculation(launch)) return undefined;
  // With one candidate a step, SGLang overrides any other number of draft tokens.
  const draftTokens = (flags.number("speculative_num_steps", 0, LIMITS.draftSteps) ?? DEFAULT_STEPS) + 1;
  let typical = 0;
  for (let i = 0; i < draftTokens; i++) typical = 1 + ACCEPT_ODDS * typical;
  const given = Number(env.text("SGLANG_SIMULATE_ACC_LEN"));
  return {
    draftTokens,
    draftLayers: draftLayersOf(launch),
    acceptLength: given > 0 ? Math.min(Math.max(given, 1), draftTokens) : Math.round(typical * 10) / 10,
    keepsSlots: overlap || behaviour.sizing.alwaysKeepsDraftSlots,
  };
}
