import type { Gpu } from "../catalog/gpus.js";
import type { ModelShape } from "../catalog/models.js";
import { findRelease } from "../catalog/releases.js";
import { compact } from "../kernel/collections.js";
import { InputError } from "../kernel/errors.js";
import type { Scenario } from "../scenario/scenario.js";
import { complete, withAssumptions } from "./complete.js";
import type * as documents from "./documents/index.js";
import { gather, type Gathered, TOO_MANY } from "./gather.js";
import { labelsOf } from "./labels.js";
import type { Recipe } from "./launch/commands.js";
import { interpret } from "./launch/interpret.js";
import { BENCHES } from "./launch/programs.js";
import { rocmSign, settleStated } from "./launch/stated.js";
import { type ReadServer, toServerSpec } from "./launch/workers.js";
import { MAX_ALTERNATIVES } from "./limits.js";
import { mirrorOf } from "./mirror.js";
import { formatProblem, type Problem, Problems } from "./problems.js";
import { matchRouter, settleModels } from "./servers.js";
import { display } from "./shell/unknown.js";
import { redact } from "./secrets.js";
import type { Source } from "./source.js";

export type Documents = typeof documents;

/** Each of these wins over what the input says. */
export interface ReadOptions {
  sglang?: string;
  gpu?: string | Gpu;
  model?: string | ModelShape;
  seed?: number;
  /** Which of several alternative deployments to read, from 1. */
  pick?: number;
  /** Shell variables, as `--set` gives them. */
  set?: Readonly<Record<string, string>>;
  /** Looks for a model's own config, which wins over a preset of its name. */
  findLocalModel?: (nameOrPath: string) => ModelShape | undefined;
}

/** What was understood of one deployment in the input, whether or not that is enough to run. */
export interface Reading {
  scenario: Omit<Scenario, "servers"> & { servers: ReadServer[] };
  problems: Problem[];
  /** What a saved finding says that its scenario breaks. */
  invariant?: string;
  /** Set when the input holds several deployments that do not run together. `number` counts from 1. */
  alternative?: { number: number; of: number; label: string };
}

/** One deployment. Of alternatives, it is the one picked, or else the first that has no error. */
export function readSources(given: readonly Source[], options: ReadOptions, documents?: Documents): Reading {
  const readings = readEach(given, options, documents);
  const reading = readings.find((one) => !errorIn(one)) ?? readings[0];
  if (!reading.alternative || options.pick !== undefined) return reading;
  const { number, of, label } = reading.alternative;
  const message = `The input holds ${of} alternatives. This is number ${number}: ${label}. --pick N chooses another.`;
  return {
    ...reading,
    scenario: withAssumptions(reading.scenario, [message]),
    problems: [...reading.problems, { severity: "note", message }],
  };
}

/** Every alternative in the input, or the one picked. `documents` may be left out when `needsDocuments` says so. */
export function readEach(given: readonly Source[], options: ReadOptions, documents?: Documents): Reading[] {
  const gathered = gather(given, options, documents);
  const { recipes } = gathered;
  const readings = (recipes.length > 0 ? recipes : [undefined]).flatMap((recipe) =>
    readingsOf(gathered, recipe, options, documents).map((reading) => ({ reading, name: recipe?.name })),
  );
  const { pick } = options;
  const of = readings.length;
  if (pick !== undefined && !(Number.isInteger(pick) && pick >= 1 && pick <= of)) {
    throw new InputError(
      `--pick is ${pick}, but the input holds ${of === 1 ? "one deployment" : `${of} alternatives`}.`,
    );
  }
  if (of === 1) return [readings[0].reading];
  const labels = labelsOf(readings.map(({ reading }) => reading.scenario.servers));
  return readings
    .map(({ reading, name }, i) => ({
      ...reading,
      alternative: { number: i + 1, of, label: name ?? labels[i] },
    }))
    .filter((_, i) => pick === undefined || pick === i + 1);
}

function readingsOf(
  { commands, described, invariant }: Gathered,
  recipe: Recipe | undefined,
  options: ReadOptions,
  documents?: Documents,
): Reading[] {
  const shared = new Problems();
  shared.addAll(commands.problems);
  const stated = [...commands.stated, ...(recipe?.stated ?? [])];
  const sglang = options.sglang ?? described.sglang ?? settleStated("sglang", stated, shared);
  const gpu = options.gpu ?? described.gpu ?? settleStated("gpu", stated, shared);
  const release = sglang === undefined ? undefined : shared.attempt(() => findRelease(sglang));
  const ownBench = commands.invocations.some(({ program }) => BENCHES.includes(program))
    ? undefined
    : recipe?.bench;
  const invocations = [
    ...commands.invocations,
    ...(recipe?.invocations ?? []),
    ...(ownBench ? [ownBench] : []),
  ];
  const alternatives = interpret(invocations, commands, release, documents);
  if (alternatives.length > MAX_ALTERNATIVES) {
    shared.error(TOO_MANY);
    alternatives.length = 1;
  }

  return alternatives.map((launched) => {
    const problems = new Problems();
    problems.addAll(shared);
    problems.addAll(launched.problems);
    if (launched.workload && described.workload) {
      problems.note("The scenario file's workload replaces the bench_serving line.");
    }
    const servers: ReadServer[] = [
      ...launched.servers,
      ...(described.servers ?? []).map((spec) => ({ ...spec })),
    ];
    const model = settleModels(servers, described.model, options, problems);
    // After an error, a missing role is more likely its effect.
    const mirror = launched.servers.length > 0 && problems.errorCount === 0 && mirrorOf(servers);
    if (mirror) servers.push(compact(mirror));
    matchRouter(servers, launched, problems);
    const scenario = compact({
      ...described,
      sglang,
      gpu,
      model,
      seed: options.seed ?? described.seed,
      servers: servers.map(displayUnsettled),
      router: launched.router ? { ...launched.router.spec, ...described.router } : described.router,
      workload: described.workload ?? launched.workload,
    });
    const completed = launched.servers.length > 0 ? complete(scenario, problems, rocmSign(stated)) : scenario;
    return { scenario: completed, problems: problems.all, ...(invariant && { invariant }) };
  });
}

/** Every error of a reading as one, a line each. */
export function errorIn({ problems }: Reading): InputError | undefined {
  const [first, ...others] = problems.filter(({ severity }) => severity === "error");
  return first && new InputError([first.message, ...others.map(formatProblem)].join("\n"), first.location);
}

/** Throws unless the reading is free of errors. */
export function toScenario(reading: Reading): Scenario {
  const error = errorIn(reading);
  if (error) throw error;
  const { scenario } = reading;
  return { ...scenario, servers: scenario.servers.flatMap((server) => toServerSpec(server) ?? []) };
}

function displayUnsettled(server: ReadServer): ReadServer {
  if (!server.unsettled) return server;
  const entries = Object.entries(server.unsettled).map(
    ([dest, text]) => [dest, redact(display(text))] as const,
  );
  return { ...server, unsettled: Object.fromEntries(entries) };
}
