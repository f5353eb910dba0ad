import { findGpu, type Gpu } from "../catalog/gpus.js";
import type { ModelShape } from "../catalog/models.js";
import { findRelease } from "../catalog/releases.js";
import { InputError } from "../kernel/errors.js";
import type { Scenario, ServerSpec } from "../scenario/scenario.js";
import type * as documents from "./documents/index.js";
import { kindOf } from "./kinds.js";
import { Commands } from "./launch/commands.js";
import { interpret } from "./launch/interpret.js";
import type { Stated } from "./launch/stated.js";
import type { ReadServer } from "./launch/workers.js";
import { MAX_INPUT_BYTES } from "./limits.js";
import { formatProblem, type Problem, Problems } from "./problems.js";
import { matchRouter, settleModels } from "./servers.js";
import { display } from "./shell/unknown.js";
import { redact } from "./secrets.js";
import { cleanText, type Source } from "./source.js";

export type Documents = typeof documents;

/** Each of these wins over what the input says. */
export interface ReadOptions {
  sglang?: string;
  gpu?: string | Gpu;
  model?: string | ModelShape;
  seed?: number;
  /** Shell variables, as `--set` gives them. */
  set?: Readonly<Record<string, string>>;
  /** Looks for a model's own config, which wins over a preset of its name. */
  findLocalModel?: (nameOrPath: string) => ModelShape | undefined;
}

/** What was understood of the input, whether or not that is enough to run. */
export interface Reading {
  scenario: Omit<Scenario, "servers"> & { servers: ReadServer[] };
  problems: Problem[];
  /** What a saved finding says that its scenario breaks. */
  invariant?: string;
}

/** `documents` may be left out when `needsDocuments` says so. */
export function readSources(given: readonly Source[], options: ReadOptions, documents?: Documents): Reading {
  const problems = new Problems();
  const sources = given.flatMap((source) => problems.attempt(() => cleanSource(source)) ?? []);
  const commands = new Commands(sources, new Map(Object.entries(options.set ?? {})), problems);
  let described: Partial<Scenario> = {};
  let invariant: string | undefined;
  for (const source of sources) {
    const kind = kindOf(source, sources);
    if (kind === "launch") commands.read(source);
    if (kind === "manifest") commands.read(source, () => documents?.readManifest(source, commands));
    if (kind !== "scenario") continue;
    const read = problems.attempt(() => documents?.readScenarioFile(source, problems));
    if (!read) continue;
    const { invariant: named, ...part } = read;
    invariant ??= named;
    described = overlay(described, part, source.name, problems);
  }

  const sglang = options.sglang ?? described.sglang ?? settleStated("sglang", commands.stated, problems);
  const gpu = options.gpu ?? described.gpu ?? settleStated("gpu", commands.stated, problems);
  const release = sglang === undefined ? undefined : problems.attempt(() => findRelease(sglang));
  const launched = interpret(commands, release, documents);
  if (launched.workload && described.workload) {
    problems.note("The scenario file's workload replaces the bench_serving line.");
  }

  const servers = [...launched.servers, ...(described.servers ?? [])];
  matchRouter(servers, launched.router, problems);
  const model = settleModels(servers, described.model, options, problems);
  const scenario = withoutUndefined({
    ...described,
    sglang,
    gpu,
    model,
    seed: options.seed ?? described.seed,
    servers: servers.map(displayUnsettled),
    router: launched.router ? { ...launched.router.spec, ...described.router } : described.router,
    workload: described.workload ?? launched.workload,
  });
  return { scenario, problems: problems.all, ...(invariant && { invariant }) };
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

export function toServerSpec({ role, unsettled: _, ...spec }: ReadServer): ServerSpec | undefined {
  return role && { role, ...spec };
}

function cleanSource({ name, text }: Source): Source {
  if (text.length > MAX_INPUT_BYTES) {
    throw new InputError(`${name} is larger than ${MAX_INPUT_BYTES / 2 ** 20} MiB, the most that is read.`);
  }
  const nul = text.indexOf("\0");
  if (nul >= 0) {
    throw new InputError("There is a NUL character here. If the file is UTF-16, save it as UTF-8.", {
      file: name,
      line: text.slice(0, nul).split("\n").length,
    });
  }
  return { name, text: cleanText(text) };
}

/** Servers add up, switches and router settings merge, and for the rest the later file wins. */
function overlay(
  base: Partial<Scenario>,
  part: Partial<Scenario>,
  file: string,
  problems: Problems,
): Partial<Scenario> {
  for (const key of ["sglang", "gpu", "model", "seed", "workload", "idle_s"] as const) {
    if (key in base && key in part && JSON.stringify(base[key]) !== JSON.stringify(part[key])) {
      problems.note(`${file} replaces the ${key} of an earlier file.`);
    }
  }
  return withoutUndefined({
    ...base,
    ...part,
    servers: [...(base.servers ?? []), ...(part.servers ?? [])],
    defects: part.defects ? { ...base.defects, ...part.defects } : base.defects,
    router: part.router ? { ...base.router, ...part.router } : base.router,
  });
}

/** The surest statement wins. Two equally sure ones must agree. */
function settleStated(kind: Stated["kind"], all: readonly Stated[], problems: Problems): string | undefined {
  const [first, ...others] = all
    .filter((stated) => stated.kind === kind)
    .toSorted((a, b) => a.doubt - b.doubt);
  if (!first) return undefined;
  const { value, doubt, location } = first;
  const rival = others.find((other) => other.doubt === doubt && other.value !== value);
  if (rival) {
    const both = `${rival.value} here and ${value} at ${location.file}:${location.line}`;
    problems.error(`The text names ${both}. Choose with --${kind}.`, rival.location);
    return undefined;
  }
  if (doubt === 2) problems.note(`${value} was taken from this line. --${kind} gives another.`, location);
  return problems.attempt(() => (kind === "gpu" ? findGpu(value) : findRelease(value)).name, location);
}

function displayUnsettled(server: ReadServer): ReadServer {
  if (!server.unsettled) return server;
  const entries = Object.entries(server.unsettled).map(
    ([dest, text]) => [dest, redact(display(text))] as const,
  );
  return { ...server, unsettled: Object.fromEntries(entries) };
}

function withoutUndefined<T extends object>(record: T): T {
  return Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined)) as T;
}
