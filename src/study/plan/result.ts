import type { Basis, Verdict } from "../../hunt/verdict.js";
import { gpusOfWorker } from "../../scenario/deployment.js";
import { resolveServer } from "../../scenario/resolve.js";
import type { Role, RouterSpec, Scenario } from "../../scenario/scenario.js";
import type { Accuracy } from "../accuracy.js";
import type { Breakage } from "../breakage.js";
import type { Measurement } from "../measure.js";
import type { PoolKind } from "../pools.js";
import type { Flags } from "../roles.js";
import type { Targets } from "../slo.js";
import type { Repair } from "./repair.js";
import type { Found } from "./search.js";
import { parallelismOf } from "./shapes.js";

/** The keys here are those of the JSON output. */
export interface PlanResult extends Basis {
  targets: Targets;
  load: { requests: number; request_rate: number | null; max_concurrency: number | null };
  /** The targets were met on this many seeds. Figures are the first one's. */
  seeds: number;
  /** For one GPU and one hour. */
  gpu_price: number | null;
  /** It was stopped early. Without a `best`, `runners_up` then has what had met the targets, unconfirmed. */
  interrupted: boolean;
  /** The cheapest deployment that meets the targets, as the indexed pool measured it on the whole load. */
  best: Planned | null;
  /** The cheapest of some other layouts. The best of the other kind, colocated or disaggregated, is among them. */
  runners_up: Planned[];
  /** A kind of deployment that is absent above has none that meets the targets with this many GPUs. */
  searched_gpus: number;
  /** The cheapest of the leading layouts if every step and write takes `timing` times as long. */
  sensitivity: { timing: number; deployment: Planned | null }[];
  /** Between the two pools' latencies for `best`, as a fraction. */
  pool_difference: number | null;
  /** A shell script that starts `best`, and what `check` says of that text. */
  commands: string | null;
  check: Verdict | null;
  /** Defects of the release that ruled out some layouts. */
  ruled_out: Breakage[];
  /** Why nothing meets the targets, a sentence each. */
  obstacles: string[];
  accuracy: Accuracy;
  simulations: number;
}

export interface PlannedServer {
  role: Role;
  count: number;
  gpus_per_worker: number;
  parallelism: string;
  /** For each DP rank. Null on decode, or when chunking is off. */
  chunked_prefill_size: number | null;
  flags: Flags;
  env: Record<string, string>;
}

export type Planned = Measurement &
  Pick<Repair, "workarounds"> & {
    gpus: number;
    /** Such as "2 × TP4 prefill + 1 × TP8 decode". */
    name: string;
    servers: PlannedServer[];
    router: RouterSpec;
    pool: PoolKind;
    gpu_hours_per_million_output_tokens: number;
    /** Null without a price. Total tokens are the prompts' and the output's. */
    cost_per_hour: number | null;
    cost_per_million_output_tokens: number | null;
    cost_per_million_total_tokens: number | null;
  };

const MILLIONS_AN_HOUR = 3600 / 1e6;

export function plannedOf(found: Found, scenario: Scenario, price: number | undefined): Planned {
  const { gpus, router, pool, workarounds, measurement } = found;
  const servers = found.servers.map((spec): PlannedServer => {
    const config = resolveServer(scenario, spec);
    const { role, count, chunkedPrefillSize } = config;
    return {
      role,
      count,
      gpus_per_worker: gpusOfWorker(config),
      parallelism: parallelismOf(config),
      chunked_prefill_size: role === "decode" || chunkedPrefillSize === Infinity ? null : chunkedPrefillSize,
      flags: { ...spec.flags },
      env: { ...spec.env },
    };
  });
  const gpuHours = (tokensPerS: number): number => gpus / (tokensPerS * MILLIONS_AN_HOUR);
  const cost = (hours: number): number | null => (price === undefined ? null : hours * price);
  return {
    gpus,
    name: servers.map(({ count, parallelism, role }) => `${count} × ${parallelism} ${role}`).join(" + "),
    servers,
    router,
    pool,
    workarounds,
    gpu_hours_per_million_output_tokens: gpuHours(measurement.output_throughput),
    cost_per_hour: cost(gpus),
    cost_per_million_output_tokens: cost(gpuHours(measurement.output_throughput)),
    cost_per_million_total_tokens: cost(gpuHours(measurement.total_throughput)),
    ...measurement,
  };
}
