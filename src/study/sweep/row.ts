import { type Basis, basisOf } from "../../hunt/verdict.js";
import { InputError } from "../../kernel/errors.js";
import { type Deployment, gpusOf } from "../../scenario/deployment.js";
import { resolve } from "../../scenario/resolve.js";
import type { Scenario } from "../../scenario/scenario.js";
import { countOf } from "../../workload/requests.js";
import { firstRequests } from "../../workload/samples.js";
import { type Accuracy, accuracyOf } from "../accuracy.js";
import { type Breakage, breakageOf, startOf } from "../breakage.js";
import { measure, type Measurement } from "../measure.js";
import { POOL_TOLERANCE, poolDifference, type PoolKind } from "../pools.js";
import { type Attainment, TARGET_NAMES, type Targets } from "../slo.js";
import { halfWidth, meanOf } from "./intervals.js";
import { type Axis, type AxisValue, choicesAt, withSettings } from "./variants.js";

/** All that a row depends on. It is plain data, so that it can be sent to another thread. */
export interface SweepSpec {
  scenario: Scenario;
  axes: readonly Axis[];
  /** How many seeds, counting up from the scenario's. */
  seeds: number;
  pool?: PoolKind;
  targets: Targets;
}

interface RowHead {
  /** From 1. */
  variant: number;
  values: Record<string, AxisValue>;
}

export interface RefusedRow extends RowHead {
  status: "refused";
  /** Why SGLang would not start. */
  error: string;
}

type Figure = {
  [Key in keyof Measurement]-?: Measurement[Key] extends number ? Key : never;
}[keyof Measurement];

/** Its figures are means over the seeds. The keys are those of the JSON output. */
export type MeasuredRow = RowHead &
  Omit<Basis, "schema_version"> &
  Measurement & {
    /** `broken`: it crashes, hangs or corrupts its output. `failures`: short of that, some requests fail. */
    status: "ok" | "failures" | "broken";
    breakage: Breakage | null;
    gpus: number;
    output_throughput_per_gpu: number;
    pool: PoolKind;
    /** Between the two pools' latencies on the first seed, as a fraction. Null if they were not compared. */
    pool_difference: number | null;
    /** Half the width of each figure's 95% confidence interval. Empty with one seed. */
    ci95: Partial<Record<Figure, number>>;
    accuracy: Accuracy;
  };

export type SweepRow = RefusedRow | MeasuredRow;

/** A longer load is compared on this many of its first requests. */
const COMPARED_REQUESTS = 20_000;

/** The `index`-th variant, from 0. */
export function sweepRow(spec: SweepSpec, index: number): SweepRow {
  const choices = choicesAt(spec.axes, index);
  const head = {
    variant: index + 1,
    values: Object.fromEntries(choices.map(({ value }, i) => [spec.axes[i].key, value])),
  };
  try {
    const settings = choices.map(({ setting }) => setting);
    return { ...head, ...measureVariant(withSettings(spec.scenario, settings), spec) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...head, status: "refused", error: error.problem };
  }
}

function measureVariant(scenario: Scenario, spec: SweepSpec): Omit<MeasuredRow, keyof RowHead> {
  const deployment = resolve(scenario);
  let crash: Breakage | undefined;
  const run = (load: Scenario, pool: PoolKind): Measurement =>
    measure(load, {
      deployment,
      targets: spec.targets,
      counted: pool === "counted",
      observers: [
        {
          crashed: ({ at, error }) =>
            (crash ??= { outcome: "crash", message: `${at.worker} raises: ${error.message}`, defects: [] }),
        },
      ],
    });
  const {
    pool,
    difference = null,
    first,
  } = spec.pool ? { pool: spec.pool } : choosePool(scenario, deployment, run);
  const runs = Array.from({ length: spec.seeds }, (_, i) =>
    i === 0 && first ? first : run({ ...scenario, seed: (scenario.seed ?? 0) + i }, pool),
  );
  const mean = meanOf(runs);
  const figures = Object.keys(mean).filter((key): key is Figure => typeof mean[key as Figure] === "number");
  const breakage = breakageOf(startOf(scenario)) ?? crash ?? null;
  const { schema_version: _, ...basis } = basisOf(deployment);
  const gpus = gpusOf(deployment);
  return {
    status: breakage ? "broken" : mean.failed > 0 ? "failures" : "ok",
    gpus,
    pool,
    pool_difference: difference,
    ...mean,
    output_throughput_per_gpu: mean.output_throughput / gpus,
    error: runs.find(({ error }) => error !== null)?.error ?? null,
    crashed: crash !== undefined,
    targets: attainmentOf(runs),
    breakage,
    ci95: Object.fromEntries(
      runs.length > 1 ? figures.map((key) => [key, halfWidth(runs.map((one) => one[key]))]) : [],
    ),
    accuracy: accuracyOf(scenario, deployment),
    ...basis,
  };
}

/** A target is met only if it is on every seed, and a statistic that falls on a failed request on one has no mean. */
function attainmentOf(runs: readonly Measurement[]): Attainment | null {
  const all = runs.flatMap(({ targets }) => targets ?? []);
  if (all.length === 0) return null;
  const mean = meanOf(all);
  for (const name of TARGET_NAMES) {
    const own = mean[name];
    if (!own) continue;
    own.met = all.every((one) => one[name]?.met);
    if (all.some((one) => one[name]?.value_ms === null)) own.value_ms = null;
  }
  return { ...mean, met: all.every(({ met }) => met) };
}

/** Runs the first seed on both pools. `first` is that run on the chosen pool, if it took the whole load. */
function choosePool(
  scenario: Scenario,
  { servers }: Deployment,
  run: (load: Scenario, pool: PoolKind) => Measurement,
): { pool: PoolKind; difference?: number; first?: Measurement } {
  // The pools differ only in the descriptors of a transfer.
  if (servers[0].role === "colocated") return { pool: "counted" };
  const { workload } = scenario;
  const sample = { ...scenario, workload: workload && firstRequests(workload, COMPARED_REQUESTS) };
  const runs = { counted: run(sample, "counted"), indexed: run(sample, "indexed") };
  const difference = poolDifference(runs.counted, runs.indexed);
  const pool =
    difference > POOL_TOLERANCE || runs.counted.failed !== runs.indexed.failed ? "indexed" : "counted";
  return { pool, difference, first: countOf(workload) <= COMPARED_REQUESTS ? runs[pool] : undefined };
}
