import { ROLES } from "../../events/facts.js";
import { ifValid } from "../../hunt/examine.js";
import { InputError } from "../../kernel/errors.js";
import { gpusOfWorker, type ServerConfig } from "../../scenario/deployment.js";
import { launchOf, siteOf } from "../../scenario/launch.js";
import { resolvePartial, resolveServer } from "../../scenario/resolve.js";
import type { Role, RouterPolicy, Scenario, ServerSpec } from "../../scenario/scenario.js";
import { type Flags, serverFor } from "../roles.js";
import type { Targets } from "../slo.js";
import { type Bound, boundOf } from "./bounds.js";
import type { Demand } from "./demand.js";
import {
  expertParallelisms,
  parallelismOf,
  PP_SIZES,
  tensorParallelisms,
  unchosen,
  unplaced,
} from "./shapes.js";

/** One way to run a role's workers, and to route to them. */
export interface Choice {
  server: ServerSpec;
  policy: RouterPolicy;
}

/** A role's workers with one parallelism. Its choices cost the same, and the first is the likeliest to do. */
export interface Family {
  role: Role;
  /** With the default chunk size. */
  config: ServerConfig;
  gpus: number;
  bound: Bound;
  choices: Choice[];
}

export interface Families {
  /** Every one that starts, even if its bound rules it out. */
  all: Family[];
  /** Why the last one that does not start does not. */
  refusal: InputError | undefined;
}

/** For each DP rank, besides SGLang's default. */
const SMALL_CHUNK = 2048;
const LARGE_CHUNK = 16_384;
/** A chunk of this many tokens already keeps a GPU's arithmetic busy. */
const EFFICIENT_CHUNK = 8192;
/** A transfer pays for each run of pages, and pages of one token scatter. */
const TRANSFER_PAGE_SIZE = 64;

export function isPossible({ bound: { ttft, tpot } }: Family): boolean {
  return ttft?.met !== false && tpot?.met !== false;
}

export function familiesOf(scenario: Scenario, demand: Demand, targets: Targets): Families {
  const site = siteOf(scenario);
  const all: Family[] = [];
  let refusal: InputError | undefined;
  const known = new Set(
    ROLES.flatMap((role) => ifValid(() => unmodelledIn(scenario, serverFor(role, scenario.servers))) ?? []),
  );

  for (const role of ROLES) {
    const { source: _, count: __, faults: ___, memory, ...given } = serverFor(role, scenario.servers);
    const policies = policiesFor(role, scenario, demand);
    const add = (flags: Flags, readings?: ServerSpec["memory"]): Family | undefined => {
      let config: ServerConfig;
      try {
        config = paged(scenario, { ...given, flags, ...(readings && { memory: readings }) });
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        refusal = error;
        return undefined;
      }
      const same = all.find(
        (other) => other.role === role && parallelismOf(other.config) === parallelismOf(config),
      );
      if (same) return same;
      const isOwn = (feature: string): boolean =>
        /-(?:[tdpe]p|moe|deepep)-/.test(feature) && !known.has(feature);
      if (unmodelledIn(scenario, config.spec).some(isOwn)) return undefined;
      const choices = withChunks(scenario, config, demand).flatMap((server, i) =>
        policies.slice(0, i === 0 ? undefined : 1).map((policy) => ({ server, policy })),
      );
      const family = {
        role,
        config,
        gpus: gpusOfWorker(config),
        bound: boundOf(config, demand, targets),
        choices,
      };
      all.push(family);
      return family;
    };

    // The user's own parallelism comes with everything that they tuned for it.
    if (scenario.servers.some((server) => server.role === role && server.source))
      add(unplaced(given.flags), memory);
    const base = unchosen(given.flags);
    for (const shape of expertParallelisms(launchOf(site, { ...given, flags: base })))
      add({ ...base, ...shape });
    for (const shape of tensorParallelisms()) {
      const plain = add({ ...base, ...shape });
      // Stages help where the weights, or the longest requests, do not fit without them. Decode's are not modelled.
      const helps =
        !plain || (plain.bound.tooLong > 0 && plain.config.maxTotalNumTokens < plain.config.contextLen);
      const fitsDomain = Number(shape.tp_size) <= site.gpu.scale_up_domain;
      if (role !== "decode" && helps && fitsDomain)
        PP_SIZES.some((pp_size) => add({ ...base, ...shape, pp_size }));
    }
  }
  return { all, refusal };
}

function unmodelledIn(scenario: Scenario, server: ServerSpec): string[] {
  return resolvePartial({ ...scenario, servers: [server] }).unmodelled.map(({ feature }) => feature);
}

/** A disaggregated server gets larger pages, unless its command names a size or the model forbids them. */
function paged(scenario: Scenario, server: ServerSpec): ServerConfig {
  const config = resolveServer(scenario, server);
  if (
    server.role === "colocated" ||
    config.pageSize > 1 ||
    scenario.servers.some(({ flags }) => flags?.page_size)
  )
    return config;
  const larger = { ...server, flags: { ...server.flags, page_size: TRANSFER_PAGE_SIZE } };
  // Both sides must agree, and prefill, which has a radix cache, is the stricter.
  const accepted = ifValid(() => resolveServer(scenario, { ...larger, role: "prefill" }));
  return (accepted && ifValid(() => resolveServer(scenario, larger))) ?? config;
}

/** Small chunks fill a pipeline and even out DP ranks. Large ones help only where prompts are cut, or steps are short. */
function withChunks(scenario: Scenario, config: ServerConfig, { fresh }: Demand): ServerSpec[] {
  const { spec, role, chunkedPrefillSize: usual, tpSize, attnTpSize, ppSize } = config;
  if (role === "decode") return [spec];
  const isCut =
    usual < EFFICIENT_CHUNK || fresh.filter((tokens) => tokens > usual).length > fresh.length / 100;
  const sizes = ppSize > 1 ? [SMALL_CHUNK, usual] : [usual, SMALL_CHUNK, isCut ? LARGE_CHUNK : usual];
  return [...new Set(sizes)].flatMap((tokens) => {
    if (tokens === usual) return spec;
    const server = {
      ...spec,
      flags: { ...spec.flags, chunked_prefill_size: (tokens * tpSize) / attnTpSize },
    };
    return ifValid(() => resolveServer(scenario, server).spec) ?? [];
  });
}

/** The user's policy, if they have a router. Following prefixes saves work, but can crowd one worker, so both are tried. */
function policiesFor(role: Role, { router }: Scenario, { sharesPrefixes }: Demand): RouterPolicy[] {
  const given = role === "prefill" ? router?.prefill_policy : router?.decode_policy;
  if (given) return [given];
  if (sharesPrefixes) return role === "decode" ? ["round_robin"] : ["cache_aware", "round_robin"];
  // With no prefix to follow, `cache_aware` goes by load, and a PD router's load leaves out what prefill has not answered.
  if (role === "colocated") return ["cache_aware"];
  return role === "prefill" ? ["round_robin"] : ["round_robin", "cache_aware"];
}
