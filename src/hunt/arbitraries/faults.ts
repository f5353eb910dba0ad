import * as fc from "fast-check";
import { compact } from "../../kernel/collections.js";
import { toSeconds, toUs } from "../../kernel/time.js";
import {
  type Fault,
  type FaultAction,
  type FaultPoint,
  POINTS_OF_ACTION,
  STAGE_POINTS,
} from "../../scenario/fault.js";
import { ABSENT, maybe } from "./common.js";

/** The times against which a fault's own are drawn. */
export interface Clock {
  stepS: number;
  timeoutS: number;
}

type Duration = (clock: Clock) => number;

/** Within a step, a few steps, seconds, and on either side of a timeout. */
const DURATION: fc.Arbitrary<Duration> = fc
  .tuple(fc.nat(5), fc.nat(100))
  .map(([scale, share]) => ({ stepS, timeoutS }) => {
    const spans = [stepS, 4 * stepS, 30 * stepS, 1, 15];
    return toSeconds(
      toUs(scale < spans.length ? (spans[scale] * share) / 100 : timeoutS * (0.9 + share / 100)),
    );
  });

const LAST_STEP = 80;

/** These happen to a worker, whichever request is at hand. */
const WORKER_POINTS: readonly FaultPoint[] = ["ready", "register"];

function pointsOf(action: FaultAction, ofWorker: boolean): FaultPoint[] {
  const points: FaultPoint[] = POINTS_OF_ACTION[action].filter(
    (point) => WORKER_POINTS.includes(point) === ofWorker,
  );
  if (action !== "abort") return points;
  // A client can hang up at any point, but a request spends its life in the stages.
  return ofWorker ? [] : [...points, ...STAGE_POINTS.slice(1), ...STAGE_POINTS.slice(1)];
}

/** Only faults that the real transport allows. Undefined when these actions have none of that kind. */
export function faultArbitrary(
  actions: readonly FaultAction[],
  ofWorker: boolean,
): fc.Arbitrary<(clock: Clock) => Fault> | undefined {
  const kinds = actions.flatMap((action) => {
    const points = pointsOf(action, ofWorker);
    if (points.length === 0) return [];
    const strikes = action === "abort" || action === "kill" || action === "partition" || action === "stall";
    const lasts = action === "delay" || action === "overtake";
    return fc
      .record({
        point: fc.constantFrom(...points),
        occurrence: fc.constantFrom(undefined, undefined, undefined, 2, 3),
        step: fc.option(fc.integer({ min: 4, max: LAST_STEP }), { nil: undefined, freq: 2 }),
        side: maybe(true, "prefill" as const, "decode" as const),
        target: strikes ? fc.constantFrom(undefined, "prefill" as const, "decode" as const) : ABSENT,
        after: strikes ? fc.option(DURATION, { nil: undefined, freq: 2 }) : ABSENT,
        duration: lasts
          ? DURATION
          : strikes && action !== "abort"
            ? fc.option(DURATION, { nil: undefined, freq: 4 })
            : ABSENT,
      })
      .map(({ point, occurrence, step, side, target, after, duration }) => (clock: Clock): Fault => {
        // Other points are reached by one side only.
        const shared = (STAGE_POINTS as readonly string[]).includes(point) || point === "dispatch";
        return compact({
          point,
          // A request is in a batch once for each token, and at other points a few times at most.
          occurrence: point === "batch" ? (step ?? occurrence) : occurrence,
          side: shared && !ofWorker ? side : undefined,
          action,
          target,
          after_s: after?.(clock),
          for_s: duration?.(clock),
        });
      });
  });
  return kinds.length > 0 ? fc.oneof(...kinds) : undefined;
}
