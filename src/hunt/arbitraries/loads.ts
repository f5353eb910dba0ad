import * as fc from "fast-check";
import { sideOf } from "../../cluster/worker.js";
import { compact } from "../../kernel/collections.js";
import { toSeconds, toUs } from "../../kernel/time.js";
import type { Deployment } from "../../scenario/deployment.js";
import type { Scenario } from "../../scenario/scenario.js";
import type { RequestSpec } from "../../scenario/workload.js";
import { StepTimer } from "../../timing/step.js";
import type { Swarm } from "../swarm.js";
import { ABSENT, FRACTION, maybe } from "./common.js";
import { type Clock, faultArbitrary } from "./faults.js";

/** What a load's sizes and times are drawn against. */
export interface Scale extends Clock {
  /** The lengths at which some limit begins to bite. */
  limits: number[];
  poolTokens: number;
  pageSize: number;
  /** No request is longer than this in all, so the front end takes it. */
  contextLen: number;
  longestOutput: number;
  workers: { prefill: number; decode: number };
  /** A request may name any of these DP ranks, whichever prefill it reaches. */
  dpSize: number;
}

const SCHEDULING_S = 0.001;
const LONGEST_OUTPUT = 160;

export function scaleOf({ servers }: Deployment): Scale {
  const pools = servers.map(({ maxTotalNumTokens, swaTokens }) =>
    Math.min(maxTotalNumTokens, swaTokens || Infinity),
  );
  const prefills = servers.filter(({ role }) => role !== "decode");
  const [prefill] = prefills;
  const [decode] = servers.filter(({ role }) => role !== "prefill");
  const count = (side: string): number =>
    servers.reduce((sum, { role, count }) => sum + (sideOf(role) === side ? count : 0), 0);
  const load = { requests: 1, newTokens: 1, contextTokens: 1, attentionPairs: 1 };
  const poolTokens = pools[servers.indexOf(decode)];
  return {
    limits: [...pools, poolTokens - decode.reservedDecodeTokens],
    poolTokens,
    pageSize: decode.pageSize,
    contextLen: Math.max(...servers.map(({ contextLen }) => contextLen)),
    // Outputs must outgrow the reserve, or nothing is ever retracted.
    longestOutput: Math.max(LONGEST_OUTPUT, 4 * decode.reservedDecodeTokens),
    stepS: toSeconds(new StepTimer(decode).stepUs([{ phase: "decode", ...load }])) + SCHEDULING_S,
    timeoutS: toSeconds(Math.min(prefill.bootstrapTimeoutUs, decode.waitingTimeoutUs)),
    workers: { prefill: count("prefill"), decode: count("decode") },
    dpSize: Math.min(...prefills.map(({ dpSize }) => dpSize)),
  };
}

const SHORT_PROMPT = 24;
const SHORT_OUTPUT = 6;
const MOST_REQUESTS = 6;
/** Some states take a history: a full cache, or every metadata slot in use. */
const MOST_IN_CROWD = 20;
const OPTIONS = ["routed", "named", "grammar", "samples", "room"] as const;

function requestArbitrary({
  features,
  actions,
}: Swarm): fc.Arbitrary<(scale: Scale, id: number) => RequestSpec> {
  const lengths = ["short", "short"];
  if (features.has("long-prompts")) lengths.push("long", "long", "long");
  if (features.has("borderline-prompts")) lengths.push("borderline");
  const options = features.has("request-options");
  const fault = faultArbitrary(actions, false);
  return fc
    .record({
      length: fc.constantFrom(...lengths),
      input: FRACTION,
      longOutput: features.has("long-outputs") ? fc.constantFrom(true, true, false) : ABSENT,
      output: FRACTION,
      gapSteps: features.has("spaced") ? fc.constantFrom(0, 3, 20, 200, 5000) : fc.constantFrom(0, 2, 10),
      gap: FRACTION,
      route: fc.nat(999),
      prefix: features.has("prefixes") ? fc.option(FRACTION, { nil: undefined }) : ABSENT,
      stream: maybe(options, false),
      ignoreEos: maybe(options, false),
      extra: options ? fc.constantFrom(...OPTIONS.map(() => undefined), ...OPTIONS) : ABSENT,
      faults: fault ? fc.array(fault, { maxLength: 2 }) : ABSENT,
    })
    .map((choice) => (scale, id) => {
      const { poolTokens, pageSize, limits, workers, dpSize, contextLen } = scale;
      const { input, route } = choice;
      const margin = 2 * pageSize + 8;
      const wanted =
        choice.length === "short"
          ? input * Math.min(SHORT_PROMPT * Math.sqrt(pageSize), poolTokens / 4)
          : choice.length === "long"
            ? input * poolTokens * 0.8
            : limits[route % limits.length] + (input * 1.5 - 1) * margin;
      const input_len = Math.max(1, Math.min(Math.round(wanted), contextLen - 3));
      const mostOutput = choice.longOutput ? Math.min(poolTokens * 0.8, scale.longestOutput) : SHORT_OUTPUT;
      const dpRank = (route >> 2) % dpSize;
      return compact({
        id,
        at_s: toSeconds(toUs(choice.gap * choice.gapSteps * scale.stepS)) || undefined,
        input_len,
        output_len: Math.max(1, Math.min(Math.round(choice.output * mostOutput), contextLen - input_len - 1)),
        n: choice.extra === "samples" ? 2 + (route % 2) : undefined,
        // A front end may count its rooms up from 0.
        room: choice.extra === "room" ? id - 1 : undefined,
        prefix:
          choice.prefix === undefined
            ? undefined
            : { group: route % 2, length: Math.ceil(input_len * Math.min(1, 2 * choice.prefix)) },
        prefill: workers.prefill > 1 ? route % workers.prefill : undefined,
        decode: workers.decode > 1 ? (route >> 1) % workers.decode : undefined,
        stream: choice.stream,
        ignore_eos: choice.ignoreEos,
        routed_dp_rank: choice.extra === "routed" || choice.extra === "named" ? dpRank : undefined,
        disagg_prefill_dp_rank: choice.extra === "named" && workers.prefill > 0 ? dpRank : undefined,
        grammar_error: choice.extra === "grammar" || undefined,
        faults: choice.faults?.length ? choice.faults.map((make) => make(scale)) : undefined,
      });
    });
}

const IDLE_S = [200, 1000];

/** A few requests, their faults and the workers' own, to be laid over a deployment whose scale is known. */
export function loadArbitrary(swarm: Swarm): fc.Arbitrary<(deployment: Scenario, scale: Scale) => Scenario> {
  const fault = faultArbitrary(swarm.actions, true);
  const maxLength = swarm.features.has("crowd") ? MOST_IN_CROWD : MOST_REQUESTS;
  const workerFault = fault
    ? fc.constantFrom(0, 0, 0, 0, 1).chain((count) => fc.array(fault, { minLength: count, maxLength: count }))
    : ABSENT;
  return fc
    .record({
      requests: fc.array(requestArbitrary(swarm), { minLength: 1, maxLength, size: "max" }),
      prefill: workerFault,
      decode: workerFault,
      idleS: maybe(swarm.features.has("idle"), ...IDLE_S),
    })
    .map((choice) => (deployment, scale) => {
      const requests = choice.requests.map((make, i) => make(scale, i + 1));
      const servers = deployment.servers.map((server) => {
        const faults = choice[sideOf(server.role)];
        return faults?.length ? { ...server, faults: faults.map((make) => make(scale)) } : server;
      });
      return compact({
        ...deployment,
        servers,
        workload: { kind: "requests" as const, requests },
        idle_s: choice.idleS,
      });
    });
}
