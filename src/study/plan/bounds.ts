import { US_PER_S } from "../../kernel/time.js";
import type { ServerConfig } from "../../scenario/deployment.js";
import { type Phase, type RankLoad, StepTimer } from "../../timing/step.js";
import { summarise } from "../distribution.js";
import { judge, type LatencyTarget, type TargetResult, type Targets } from "../slo.js";
import type { Demand } from "./demand.js";

/** What one kind of worker can do at best, however many there are and however they are scheduled. */
export interface Bound {
  /** Requests that it refuses as too long. */
  tooLong: number;
  /** The targets, if every request had a worker to itself. Absent for a latency that is the other role's. */
  ttft?: TargetResult;
  tpot?: TargetResult;
  /** Fewer workers than this have not the time for the work. */
  workers: number;
}

/** Bounds rest on large steps costing no more a token than small ones. This covers rounding to graph sizes and the like. */
const MARGIN = 0.9;

/** About one prefill batch, and a share for the bursts that a real prefill evens out. */
const HELD_BACK = { ms: 150, share: 0.1 };

/**
 * What decode must meet by itself. The router holds a first token back until prefill has answered, which shortens
 * the TPOT that a client sees, and most for short answers. So decode may be somewhat slower than the target.
 */
export function decodeTargetsOf(targets: Targets, { outputs }: Demand): Targets {
  const { tpot } = targets;
  if (!tpot) return targets;
  const limit_ms =
    tpot.limit_ms * (1 + HELD_BACK.share) + HELD_BACK.ms / Math.max(1, summarise(outputs).mean);
  return { ...targets, tpot: { ...tpot, limit_ms } };
}

export function boundOf(config: ServerConfig, demand: Demand, given: Targets): Bound {
  const targets = config.role === "decode" ? decodeTargetsOf(given, demand) : given;
  const { role, contextLen, maxReqLen, ppSize, speculation } = config;
  const { inputs, outputs, fresh } = demand;
  const timer = new StepTimer(config);
  const served = [...inputs.keys()].filter(
    (i) => inputs[i] <= maxReqLen && inputs[i] + outputs[i] <= contextLen,
  );
  const tooLong = inputs.length - served.length;
  /** `us` times each of `rows`. The requests that are too long never end. */
  const alone = (
    target: LatencyTarget | undefined,
    rows: number[],
    us: (i: number) => number,
  ): Bound["ttft"] => {
    if (!target) return undefined;
    const all = new Float64Array(rows.length + tooLong).fill(Infinity);
    all.set(rows.map(us));
    return judge(target, summarise(all.sort()));
  };
  const drafts = speculation?.draftTokens ?? 1;
  const ttft = alone(role === "decode" ? undefined : targets.ttft, served, (i) => {
    return timer.stepUs([rankLoad("extend", 1, fresh[i], inputs[i], pairsOf(demand, i))]) / ppSize;
  });
  const decoded = served.filter((i) => outputs[i] > 1);
  const tpot = alone(role === "prefill" ? undefined : targets.tpot, decoded, (i) => {
    return timer.stepUs([rankLoad("decode", 1, drafts, inputs[i], drafts * inputs[i])]) / drafts;
  });
  return {
    tooLong,
    ttft,
    tpot: tpot && { ...tpot, ...given.tpot },
    workers: demand.isOpen ? leastWorkers(config, timer, demand, targets) : 1,
  };
}

function rankLoad(
  phase: Phase,
  requests: number,
  newTokens: number,
  contextTokens: number,
  attentionPairs: number,
): RankLoad {
  return { phase, requests, newTokens, contextTokens, attentionPairs };
}

function pairsOf({ inputs, fresh }: Demand, i: number): number {
  return fresh[i] * (inputs[i] - fresh[i] / 2);
}

/** The share of requests that may take longer than `withinS`. No more than a tenth can take ten times the mean. */
function toleranceOf({ statistic, limit_ms }: LatencyTarget): { share: number; withinS: number } {
  return statistic === "mean"
    ? { share: 0.1, withinS: limit_ms / 100 }
    : { share: 1 - statistic / 100, withinS: limit_ms / 1000 };
}

/** The work of the requests that must be on time, in the largest steps there could be, over the time that they have. */
function leastWorkers(config: ServerConfig, timer: StepTimer, demand: Demand, targets: Targets): number {
  if (!targets.ttft) return 1;
  const { role, dpSize, dpAttention, ppSize, maxTotalNumTokens, maxRunningRequests, speculation } = config;
  const { inputs, outputs, fresh, timesS } = demand;
  const spanS = timesS[timesS.length - 1] - timesS[0];
  /** Of all requests but those, the largest, that may be late. */
  const total = (late: number, of: (i: number) => number): number =>
    Float64Array.from(inputs.keys(), of)
      .sort()
      .subarray(0, Math.max(0, Math.floor(inputs.length * (1 - late)) - 2))
      .reduce((sum, value) => sum + value, 0);
  /** One worker's time for this much, shared evenly among its DP ranks and `steps` steps. */
  const seconds = (steps: number, phase: Phase, ...sums: [number, number, number, number]): number => {
    const [requests, tokens, context, pairs] = sums.map((sum) => Math.floor(sum / steps / dpSize));
    const loads = new Array<RankLoad>(dpAttention ? dpSize : 1).fill(
      rankLoad(phase, requests, tokens, context, pairs),
    );
    return tokens === 0 ? 0 : (MARGIN * steps * timer.stepUs(loads)) / ppSize / US_PER_S;
  };

  const ttft = toleranceOf(targets.ttft);
  const prompts = total(ttft.share, (i) => fresh[i]);
  const pairs = total(ttft.share, (i) => pairsOf(demand, i));
  const prefillS = role === "decode" ? 0 : seconds(1, "extend", 1, prompts, prompts, pairs);
  let least = prefillS / (spanS + ttft.withinS);
  if (role !== "prefill" && targets.tpot) {
    const tpot = toleranceOf(targets.tpot);
    const passes = (i: number): number => Math.max(0, outputs[i] - 1) / (speculation?.draftTokens ?? 1);
    const sum = (of: (i: number) => number): number =>
      total(ttft.share + tpot.share, (i) => passes(i) * of(i));
    const [tokens, context] = [sum(() => 1), sum((i) => inputs[i] + outputs[i] / 2)];
    // A step is no larger than the pools allow. Requests on a colocated server may share their prefixes' pages.
    const held = role === "decode" ? context : sum((i) => fresh[i] + outputs[i] / 2);
    const steps = Math.max(1, held / maxTotalNumTokens / dpSize, tokens / maxRunningRequests / dpSize);
    const longestS = outputs.reduce((a, b) => Math.max(a, b), 0) * tpot.withinS;
    const decodeS = seconds(steps, "decode", tokens, tokens, context, context);
    least = Math.max(least, (prefillS + decodeS) / (spanS + ttft.withinS + longestS));
  }
  return Math.max(1, Math.ceil(least));
}
