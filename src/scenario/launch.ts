import type { Backend, Behaviour, Release } from "../catalog/behaviour.js";
import { behaviourOf } from "../catalog/behaviour.js";
import { type FamilyTraits, findGpu, type Gpu, traitsOf } from "../catalog/gpus.js";
import { findModel, type ModelShape } from "../catalog/models.js";
import { findRelease } from "../catalog/releases.js";
import { InputError } from "../kernel/errors.js";
import { calibrated, checkCalibratedModel } from "./calibration.js";
import { EnvValues } from "./env-values.js";
import { FlagValues } from "./flag-values.js";
import type { Role, Scenario, ServerSpec } from "./scenario.js";

/** What a scenario's servers share. */
export interface Site {
  scenario: Scenario;
  release: Release;
  gpu: Gpu;
  /** Kept because a record with defects switched is built afresh each time. */
  behaviours: Partial<Record<Backend, Behaviour>>;
}

/** Everything that one server starts from, before any default is applied. */
export interface Launch {
  spec: ServerSpec;
  role: Role;
  release: Release;
  gpu: Gpu;
  traits: FamilyTraits;
  model: ModelShape;
  backend: Backend;
  behaviour: Behaviour;
  flags: FlagValues;
  env: EnvValues;
}

function namesAscend({ flags }: ServerSpec): boolean {
  return (
    flags?.disaggregation_transfer_backend === "ascend" ||
    flags?.attention_backend === "ascend" ||
    flags?.device === "npu"
  );
}

export function siteOf(scenario: Scenario, servers: readonly ServerSpec[] = scenario.servers): Site {
  const gpu =
    scenario.gpu ?? scenario.calibration?.gpu ?? (servers.some(namesAscend) ? "ascend-910c" : "h100");
  return {
    scenario,
    release: findRelease(scenario.sglang),
    gpu: calibrated(typeof gpu === "string" ? findGpu(gpu) : gpu, scenario.calibration),
    behaviours: {},
  };
}

function modelOf(scenario: Scenario, spec: ServerSpec, flags: FlagValues): ModelShape {
  const given = spec.model ?? scenario.model;
  if (given !== undefined) return typeof given === "string" ? findModel(given) : given;
  const path =
    flags.text("model_path") ?? flags.refuse([], "no model is named. Add --model-path, or pass --model.");
  try {
    return findModel(path);
  } catch (error) {
    if (error instanceof InputError) flags.refuse("model_path", error.problem);
    throw error;
  }
}

export function launchOf({ scenario, release, gpu, behaviours }: Site, spec: ServerSpec): Launch {
  const flags = new FlagValues(spec, release);
  const named = flags.text("disaggregation_transfer_backend");
  // Mooncake also stands in for the backends that are not modelled.
  const backend = named === "nixl" || named === "ascend" ? named : "mooncake";
  const model = modelOf(scenario, spec, flags);
  checkCalibratedModel(model, scenario.calibration);
  return {
    spec,
    role: spec.role,
    release,
    gpu,
    traits: traitsOf(gpu),
    model,
    backend,
    behaviour: (behaviours[backend] ??= behaviourOf(release, backend, scenario.defects)),
    flags,
    env: new EnvValues(spec),
  };
}

/** The vision tower, when the server runs it. */
export function activeVision({ model: { vision }, flags }: Launch): ModelShape["vision"] {
  return vision?.opt_in && !flags.has("enable_multimodal") ? undefined : vision;
}
