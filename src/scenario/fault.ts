import type { Side } from "../events/facts.js";

/** Moments in a request's life on one side, and `ready`, when a worker has started. */
export const STAGE_POINTS = ["ready", "queued", "waiting", "batch", "transfer", "retracted"] as const;
/** The router's call to one side, and the three messages between the sides. */
const MESSAGE_POINTS = ["dispatch", "metadata", "status", "abort-notice"] as const;
/** Writes into decode's memory. */
const WRITE_POINTS = ["kv-write", "state-write", "aux-write"] as const;
/** HTTP calls to prefill's bootstrap server. */
const CALL_POINTS = ["register", "topology", "lookup"] as const;
export const FAULT_POINTS = [...STAGE_POINTS, ...MESSAGE_POINTS, ...WRITE_POINTS, ...CALL_POINTS] as const;

export type FaultPoint = (typeof FAULT_POINTS)[number];

/** The points at which each action means something. */
export const POINTS_OF_ACTION = {
  abort: FAULT_POINTS,
  kill: FAULT_POINTS,
  partition: FAULT_POINTS,
  stall: FAULT_POINTS,
  delay: [...MESSAGE_POINTS, ...WRITE_POINTS],
  drop: MESSAGE_POINTS,
  fail: [...WRITE_POINTS, ...CALL_POINTS],
  block: WRITE_POINTS,
  overtake: ["aux-write"],
} as const satisfies Record<string, readonly FaultPoint[]>;

export type FaultAction = keyof typeof POINTS_OF_ACTION;
export const FAULT_ACTIONS = Object.keys(POINTS_OF_ACTION) as [FaultAction, ...FaultAction[]];

/** Something that the system should survive. A fault whose point is never reached does nothing. */
export interface Fault {
  point: FaultPoint;
  /** Which visit to the point, from 1 (the default), or every one. */
  occurrence?: number | "all";
  /** The side that reaches the point. Absent means either. */
  side?: Side;
  /** The TP rank that reaches the point. Absent means any. */
  rank?: number;
  action: FaultAction;
  /** The side that is aborted (by default both), or killed, cut off or stalled (by default the one at the point). */
  target?: Side | "both";
  /** How long after the point an abort, kill, partition or stall begins. */
  after_s?: number;
  /** How long a delay, overtake, downtime, partition or stall lasts. The last three default to the rest of the load. */
  for_s?: number;
}
