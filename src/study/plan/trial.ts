import { efficiencyOf, type Gpu } from "../../catalog/gpus.js";
import { ifValid } from "../../hunt/examine.js";
import { defectIds, without } from "../../hunt/switches.js";
import type { Deployment } from "../../scenario/deployment.js";
import { resolvePartial, resolveServer } from "../../scenario/resolve.js";
import type { Scenario, ServerSpec } from "../../scenario/scenario.js";
import { countOf } from "../../workload/requests.js";
import { measure, type Measurement } from "../measure.js";
import type { PoolKind } from "../pools.js";
import type { RequestRow } from "../request-rows.js";
import { flagsWhere } from "../roles.js";
import { TARGET_NAMES, type Targets } from "../slo.js";
import { during, type Rush } from "./rush.js";

export function meets({ targets, crashed }: Measurement): boolean {
  return targets?.met === true && !crashed;
}

export interface TrialOptions {
  targets: Targets;
  pool: PoolKind;
  rush: Rush | undefined;
}

/** The router's choices differ a little when a stretch is run by itself, so it must fail by a margin. */
const RUSH_SLACK = 1.25;

/** The first seed's run, if the whole load meets the targets on every seed. */
export function trial(scenario: Scenario, seeds: number, options: TrialOptions): Measurement | undefined {
  if (options.rush && !survivesRush(scenario, options.rush, options)) return undefined;
  let first: Measurement | undefined;
  for (let i = 0; i < seeds; i++) {
    const seed = (scenario.seed ?? 0) + i;
    const measurement = untilHopeless({ ...scenario, seed }, countOf(scenario.workload), options);
    if (!measurement || !meets(measurement)) return undefined;
    first ??= measurement;
  }
  return first;
}

function survivesRush(
  scenario: Scenario,
  rush: Rush,
  options: TrialOptions,
  deployment?: Deployment,
): boolean {
  const requests = RUSH_SLACK * countOf(scenario.workload);
  return untilHopeless(during(scenario, rush), requests, options, deployment) !== undefined;
}

/** Gives up once so many requests are late or have failed that a load of `requests` could not meet the targets. */
function untilHopeless(
  scenario: Scenario,
  requests: number,
  { targets, pool }: TrialOptions,
  deployment?: Deployment,
): Measurement | undefined {
  const budgets = TARGET_NAMES.flatMap((name) => {
    const target = targets[name];
    if (!target) return [];
    const { statistic, limit_ms } = target;
    // A percentile lies between two samples, and the lower must be late too.
    const left = statistic === "mean" ? requests * limit_ms : Math.ceil(requests * (1 - statistic / 100)) + 1;
    return { key: `${name}_ms` as const, isMean: statistic === "mean", limit_ms, left };
  });
  let hopeless = false;
  const onRequest = (row: RequestRow): void => {
    for (const budget of budgets) {
      const ms = row.error === null ? (row[budget.key] ?? 0) : Infinity;
      budget.left -= budget.isMean ? ms : Number(ms > budget.limit_ms);
      hopeless ||= budget.left < 0;
    }
  };
  const counted = pool === "counted";
  const measurement = measure(scenario, { targets, counted, deployment, onRequest, stop: () => hopeless });
  return hopeless ? undefined : measurement;
}

/**
 * Whether the scenario's one server might meet the targets if the other role cost nothing and SGLang had no defects.
 * If not, it cannot with any real partner.
 */
export function copesAlone(given: Scenario, options: TrialOptions): boolean {
  const scenario = without(given, defectIds(given.sglang, given.defects));
  const deployment = resolvePartial(scenario);
  const [own] = deployment.servers;
  const spec: ServerSpec = {
    role: own.role === "prefill" ? "decode" : "prefill",
    count: own.count,
    model: own.model,
    env: own.spec.env,
    flags: {
      ...flagsWhere(
        own.spec.flags,
        (dest) => !/^pp_size|^max_|mem_fraction|chunked_prefill|radix/.test(dest),
      ),
      max_total_tokens: AMPLE_TOKENS,
      max_running_requests: AMPLE_REQUESTS * own.dpSize,
      disable_radix_cache: true,
    },
  };
  const partner = ifValid(() =>
    resolveServer({ ...scenario, gpu: boundless(own.gpu), calibration: undefined }, spec),
  );
  if (partner?.pageSize !== own.pageSize) return true;
  // SGLang's router counts a stream only while it is decoded, and would see no load at all beside so fast a decode.
  const router = { ...deployment.router, kind: "other" } as const;
  const paired = { ...deployment, router, servers: own.role === "prefill" ? [own, partner] : [partner, own] };
  if (options.rush && !survivesRush(scenario, options.rush, options, paired)) return false;
  // Decode fills slowly, and may be busiest at another time.
  if (options.rush && own.role === "prefill") return true;
  return untilHopeless(scenario, countOf(scenario.workload), options, paired) !== undefined;
}

const AMPLE_TOKENS = 2 ** 26;
const AMPLE_REQUESTS = 4096;
const SPEED_UP = 1000;

function boundless(gpu: Gpu): Gpu {
  const scaled = <T extends object>(record: T, factor: (name: string) => number): T =>
    Object.fromEntries(
      Object.entries(record).map(([name, value]: [string, number]) => [name, value * factor(name)]),
    ) as T;
  return {
    ...gpu,
    memory_mib: gpu.memory_mib * SPEED_UP,
    memory_bandwidth_gb_s: gpu.memory_bandwidth_gb_s * SPEED_UP,
    scale_up_gb_s: gpu.scale_up_gb_s * SPEED_UP,
    nic_gbit_s: gpu.nic_gbit_s * SPEED_UP,
    tflops: scaled(gpu.tflops, () => SPEED_UP),
    efficiency: scaled(efficiencyOf(gpu), (name) => (name.endsWith("_us") ? 1 / SPEED_UP : 1)),
  };
}
