import validated from "../../models/hardware/accuracy.json" with { type: "json" };
import { efficiencyOf, slowed } from "../catalog/gpus.js";
import type { Calibration, Errors } from "../scenario/calibration.js";
import { type Deployment, routesBlindly, type ServerConfig } from "../scenario/deployment.js";
import { siteOf } from "../scenario/launch.js";
import type { Scenario } from "../scenario/scenario.js";
import type { Workload } from "../scenario/workload.js";
import { loadOf, turnsOf } from "../workload/requests.js";

export type { Errors };

/** The error that applies to a result. The keys are those of the JSON output. */
export interface Accuracy extends Errors {
  /** Where the figures come from, in a sentence. */
  basis: string;
  /** What the result involves that no measurement has checked, a phrase each. */
  unvalidated: string[];
}

/** Errors over some published runs, each predicted with its deployment, or its whole model, left out of the fit. */
export interface Score {
  runs: number;
  deployments: number;
  deployment_out: Errors;
  model_out: Errors;
}

/** What `npm run validate` writes. */
export interface Validation {
  all: Score;
  gpus: Record<string, (Score & { family: string; architectures: string[] }) | undefined>;
  speculative: Errors & { runs: number };
  calibrated: Errors & { runs: number };
}

const VALIDATED: Validation = validated;
/** Fewer can be close by luck. */
const ENOUGH_DEPLOYMENTS = 3;

function largest(errors: Errors, ...others: Partial<Errors>[]): Errors {
  const of = (key: keyof Errors): number => Math.max(errors[key], ...others.map((other) => other[key] ?? 0));
  return { tpot: of("tpot"), ttft: of("ttft"), throughput: of("throughput") };
}

/** The parallelism of each role, without worker counts, which a calibration outlasts. */
export function layoutOf({ servers }: Deployment): string {
  const layouts = servers.map(
    ({ role, tpSize, attnTpSize, ppSize, execution }) =>
      `${role} TP ${tpSize}, attention TP ${attnTpSize}, EP ${execution.epSize}, PP ${ppSize}`,
  );
  return [...new Set(layouts)].sort().join("; ");
}

type Judged = Errors & Pick<Accuracy, "basis">;

function publishedError({ servers }: Deployment): Judged {
  const { gpu, model } = servers[0];
  const { all, gpus, speculative } = VALIDATED;
  const own = gpus[gpu.name];
  const known = own?.architectures.includes(model.architecture ?? "");
  const test = known ? "deployment_out" : "model_out";
  const method = `each predicted with its ${known ? "deployment" : "model"} left out of the fit`;
  if (servers.some(({ speculation }) => speculation)) {
    return {
      ...largest(speculative, all[test]),
      basis: `These are means over ${speculative.runs} published speculative runs, whose acceptance length had to be assumed.`,
    };
  }
  if (own && own.deployments >= ENOUGH_DEPLOYMENTS)
    return {
      ...own[test],
      basis: `These are means over ${own.runs} published runs on ${gpu.name}, ${method}.`,
    };
  // Another device of the family stands in for one that has no runs.
  const near = own ?? Object.values(gpus).find((score) => score?.family === gpu.family);
  const orNear = near
    ? ` (or the ${near.runs} ${own ? `on ${gpu.name}` : "on a related GPU"}, where those are worse)`
    : "";
  return {
    ...largest(all[test], near?.[test] ?? {}),
    basis: `These are means over ${all.runs} published runs${orNear}, ${method}.`,
  };
}

function calibratedError(calibration: Calibration, deployment: Deployment): Judged {
  const { model, layout, runs = 0, error = {} } = calibration;
  if (model && runs >= 2 && layout === layoutOf(deployment)) {
    return {
      ...largest(VALIDATED.calibrated, error),
      basis:
        `The timing is calibrated on ${runs} of your runs. For loads between them, these are the means over ` +
        `${VALIDATED.calibrated.runs} published runs predicted in the same way, or what your fit left if that is more.`,
    };
  }
  const published = publishedError(deployment);
  const gap = !model ? "names no model" : runs < 2 ? "rests on one run" : "is of another parallelism";
  return {
    ...largest(published, error),
    basis: `The calibration ${gap}, so no gain is claimed. ${published.basis}`,
  };
}

function sharesPrefixes(workload: Workload): boolean {
  if (workload.kind === "requests")
    return workload.requests.some(
      ({ prefix, hashes, conversation }) => prefix ?? hashes ?? conversation !== undefined,
    );
  if (workload.kind === "trace") {
    const [first] = loadOf(workload, 0).arrivals;
    return first?.hashes !== undefined;
  }
  return workload.kind !== "random" || Boolean(workload.random_prefix_len) || turnsOf(workload) > 1;
}

function isClosedLoop(workload: Workload | undefined): boolean {
  if (workload?.max_concurrency === undefined) return false;
  if (workload.kind === "requests") return workload.requests.every(({ at_s }) => !at_s);
  return workload.request_rate === undefined && (workload.kind !== "trace" || workload.slowdown_factor === 0);
}

function unvalidatedIn({ workload, calibration }: Scenario, deployment: Deployment): string[] {
  const { servers } = deployment;
  const some = (test: (server: ServerConfig) => unknown): boolean => servers.some(test);
  const { gpu } = servers[0];
  const gaps: [applies: unknown, phrase: string][] = [
    [!isClosedLoop(workload), "latency tails under an open-loop load"],
    [workload && some(({ radixCache }) => radixCache) && sharesPrefixes(workload), "prefix reuse"],
    [some(({ role, model }) => role !== "colocated" && !model.moe), "disaggregating a dense model"],
    [routesBlindly(deployment), "the queues that cache_aware routing causes on prefill"],
    [some(({ speculation }) => speculation), "speculative decoding"],
    [some(({ execution }) => execution.prefillGraphTokens > 0), "CUDA graphs for prefill"],
    [some(({ ppSize }) => ppSize > 1), "pipeline parallelism"],
    [some(({ tpSize }) => tpSize > gpu.scale_up_domain), "a worker that spans nodes"],
    [some(({ model }) => model.indexer), "sparse attention"],
    [!VALIDATED.gpus[gpu.name] && !calibration, `${gpu.name}, on which no scored run was made`],
  ];
  return gaps.filter(([applies]) => applies).map(([, phrase]) => phrase);
}

export function accuracyOf(scenario: Scenario, deployment: Deployment): Accuracy {
  const { calibration } = scenario;
  const judged = calibration ? calibratedError(calibration, deployment) : publishedError(deployment);
  return { ...judged, unvalidated: unvalidatedIn(scenario, deployment) };
}

/** The scenario with every step and write taking `factor` times as long, though none beats the hardware's peak. */
export function scaleTiming(scenario: Scenario, factor: number): Scenario {
  const { gpu } = siteOf(scenario);
  const efficiency = slowed(efficiencyOf(gpu), () => factor);
  return { ...scenario, gpu: { ...gpu, efficiency }, calibration: undefined };
}
