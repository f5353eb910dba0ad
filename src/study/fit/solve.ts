import { levenbergMarquardt } from "ml-levenberg-marquardt";
import { type Efficiency, slowed } from "../../catalog/gpus.js";
import { type Figure, FIGURES, type Figures, NOISE } from "./bench-run.js";
import { estimate, type Sketch } from "./sketch.js";

/** The constants that a fit moves, and how far each is expected to be from its prior, as a logarithm. */
const SPREADS = {
  matmul: 0.1,
  expert_matmul: 0.25,
  attention: 0.2,
  memory: 0.1,
  expert_read: 0.15,
  kv_read: 0.15,
  collective: 0.15,
  layer_us: 0.25,
  fp8_product_us: 0.4,
  launch_us: 0.3,
  request_us: 0.6,
  collective_latency_us: 0.25,
} satisfies Partial<Efficiency>;
export type Fitted = keyof typeof SPREADS;
export const FITTED = Object.keys(SPREADS) as Fitted[];

/** One measured run. */
export interface Observation {
  sketch: Sketch;
  measured: Figures;
  /** Where it differs from `NOISE`. */
  noise?: Figures;
  weight: number;
  /** The constants from which the fit starts, and towards which it is drawn. */
  prior: Efficiency;
  /** Which knobs move its constants. */
  group: string;
}

/** One unknown. It moves some constants together, in one group or in all, each by `spread` times its own. */
export interface Knob {
  constants: readonly Fitted[];
  spread: number;
  group?: string;
}

/** The constants of a group, given their priors. */
export type Solution = (prior: Efficiency, group: string) => Efficiency;

const NUDGE = 0.02;
const ITERATIONS = 10;

/** Its square is the pseudo-Huber loss, so that one wild measurement pulls no harder than a merely bad one. */
function robust(z: number): number {
  return z * Math.sqrt(2 / (1 + Math.sqrt(1 + z * z)));
}

function figuresOf({ measured, sketch }: Observation): Figure[] {
  return FIGURES.filter((figure) => (measured[figure] ?? 0) > 0 && sketch.simulated[figure] > 0);
}

function residual({ measured, noise, weight }: Observation, figure: Figure, log: number): number {
  return (
    Math.sqrt(weight) *
    robust((log - Math.log(measured[figure] as number)) / (noise?.[figure] ?? NOISE[figure]))
  );
}

/** How far the simulations themselves are from the measurements, by the fit's own yardstick. */
export function misfit(observations: readonly Observation[]): number {
  let sum = 0;
  for (const observation of observations) {
    const { simulated } = observation.sketch;
    if (simulated.failed > 0) return Infinity;
    for (const figure of figuresOf(observation))
      sum += residual(observation, figure, Math.log(simulated[figure])) ** 2;
  }
  return sum;
}

/** As a file holds them: to three digits, and within the schema's bounds. */
function rounded(fitted: Efficiency): Efficiency {
  const constants = { ...fitted };
  for (const name of FITTED)
    constants[name] = Math.min(1e7, Math.max(0.001, Number(fitted[name].toPrecision(3))));
  return constants;
}

function logsAt(reach: readonly number[][], values: readonly number[]): number[] {
  return reach.map((each) => each.reduce((sum, step, k) => sum + step * values[k], 0));
}

/** `logs` follows the order of `FITTED`. */
function moved(prior: Efficiency, logs: readonly number[]): Efficiency {
  return slowed(prior, (name) => Math.exp(logs[FITTED.indexOf(name as Fitted)] ?? 0));
}

function residuals(observation: Observation, logs: readonly number[]): number[] {
  const figures = figuresOf(observation);
  const estimates = estimate(observation.sketch, moved(observation.prior, logs), figures);
  return estimates.map((log, i) => residual(observation, figures[i], log));
}

/** Least squares over the observations' errors and the knobs' distances from 0, each in units of its own spread. */
export function solve(observations: readonly Observation[], knobs: readonly Knob[]): Solution {
  /** By constant, how far one unit of each knob moves its logarithm. */
  const reachIn = (group: string): number[][] =>
    FITTED.map((name) =>
      knobs.map((knob) =>
        (knob.group ?? group) === group && knob.constants.includes(name) ? knob.spread * SPREADS[name] : 0,
      ),
    );
  const runs = observations.map((observation) => ({ observation, reach: reachIn(observation.group) }));

  const errors = (values: number[]): ((row: number) => number) => {
    const rows = [
      ...runs.flatMap(({ observation, reach }) => residuals(observation, logsAt(reach, values))),
      ...values,
    ];
    return (row) => rows[row];
  };
  // There are many more knobs than constants, so each constant is nudged once and the knobs share the result.
  const jacobian = (values: number[]): ((row: number) => number[]) => {
    const rows = runs.flatMap(({ observation, reach }) => {
      const logs = logsAt(reach, values);
      const nudged = logs.map((log, c) => residuals(observation, logs.with(c, log + NUDGE)));
      return residuals(observation, logs).map((error, row) =>
        knobs.map((_, k) =>
          nudged.reduce((sum, after, c) => sum + (reach[c][k] * (after[row] - error)) / NUDGE, 0),
        ),
      );
    });
    rows.push(...knobs.map((_, k) => knobs.map((_, other) => Number(other === k))));
    return (row) => rows[row];
  };

  const x = Array.from({ length: observations.flatMap(figuresOf).length + knobs.length }, (_, row) => row);
  const { parameterValues } = levenbergMarquardt({ x, y: x.map(() => 0) }, errors, {
    initialValues: knobs.map(() => 0),
    jacobianFunction: jacobian,
    damping: 1,
    maxIterations: ITERATIONS,
  });
  return (prior, group) => rounded(moved(prior, logsAt(reachIn(group), parameterValues)));
}
