import type { Gpu } from "../catalog/gpus.js";
import type { ModelShape } from "../catalog/models.js";
import type { SourceLocation } from "../kernel/errors.js";

export const SCHEMA_VERSION = 1;

export type Role = "prefill" | "decode";
export type FlagValue = string | number | boolean | readonly (string | number)[];

/** Everything that a run depends on, as plain data. Keys are those of a scenario file. */
export interface Scenario {
  schema_version?: number;
  /** A release such as "0.5.10.post1", or "reference". Defaults to the newest modelled release. */
  sglang?: string;
  /** Switches single defects on or off, whatever the release has. */
  defects?: Record<string, boolean>;
  gpu?: string | Gpu;
  /** Replaces every server's `model_path`. */
  model?: string | ModelShape;
  seed?: number;
  servers: ServerSpec[];
  router?: RouterSpec;
  workload?: Workload;
  /** Seconds to stay up with no traffic once the workload has ended. */
  idle_s?: number;
}

export interface ServerSpec {
  role: Role;
  /** Identical workers. */
  count?: number;
  /** As written, typed, under `ServerArgs` names such as `tp_size`. */
  flags?: Record<string, FlagValue>;
  /** `SGLANG_*` and transport variables. */
  env?: Record<string, string>;
  /** This server's model, where it differs from the scenario's or `model_path` names no preset. */
  model?: string | ModelShape;
  /** The "avail mem" log readings of one rank. They replace pdsim's estimates. */
  memory?: { before_weights_gib: number; after_weights_gib: number };
  /** Whether registered buffers lie far apart (the default) or touch. */
  buffer_layout?: "apart" | "packed";
  /** How many undelivered messages a socket holds before a send blocks. */
  socket_limit?: number;
  /** Faults that apply to whichever request reaches the point on this server's first worker. */
  faults?: Fault[];
  /** Where the command was read, for messages. `flag_lines` is keyed like `flags`. */
  source?: SourceLocation & { flag_lines?: Record<string, number> };
}

export type RouterPolicy = "round_robin" | "random" | "power_of_two" | "cache_aware";

export interface RouterSpec {
  /** `other` is any front end but SGLang's router, such as Dynamo. */
  kind?: "sglang" | "other";
  prefill_policy?: RouterPolicy;
  decode_policy?: RouterPolicy;
  /** 0 turns health probes off. */
  health_check_interval_s?: number;
  /** Router options in force that pdsim does not model, as written. */
  unmodelled?: string[];
}

export type Workload = RandomWorkload | ScriptedWorkload;

/** bench_serving's `random` dataset, with its names and defaults. */
export interface RandomWorkload {
  kind: "random";
  num_prompts?: number;
  random_input_len?: number;
  random_output_len?: number;
  random_range_ratio?: number;
  /** Requests per second. Absent means all at once. */
  request_rate?: number;
  max_concurrency?: number;
  warmup_requests?: number;
  ignore_eos?: boolean;
  /** Benchmark options in force that pdsim does not model, as written. */
  unmodelled?: string[];
}

export interface ScriptedWorkload {
  kind: "requests";
  requests: RequestSpec[];
  max_concurrency?: number;
}

export interface RequestSpec {
  /** Keys this request's randomness, so that deleting another request changes nothing. Defaults to its position, from 1. */
  id?: number;
  /** Seconds after the servers are ready. */
  at_s?: number;
  input_len: number;
  output_len: number;
  /** How many samples to draw from the prompt. */
  n?: number;
  /** Requests with the same `group` share their first `length` tokens. */
  prefix?: { group: number; length: number };
  ignore_eos?: boolean;
  /** Pins the workers, by position among those of their role. */
  prefill?: number;
  decode?: number;
  /** Pins the bootstrap room, and with it the prefill DP rank. Two requests can be given the same one. */
  room?: number;
  /** `routed_dp_rank`, as sent to prefill. */
  routed_dp_rank?: number;
  /** Tells decode which prefill DP rank has the request. */
  disagg_prefill_dp_rank?: number;
  /** Defaults to true. The router sees, and retries, only the errors of requests that do not stream. */
  stream?: boolean;
  /** The request has a grammar that refuses its first token. */
  grammar_error?: boolean;
  faults?: Fault[];
}

/** Moments in a request's life on one side, and `ready`, when a worker has started. */
export const STAGE_POINTS = ["ready", "queued", "waiting", "batch", "transfer", "retracted"] as const;
/** The router's call to one side, and the three messages between the sides. */
export const MESSAGE_POINTS = ["dispatch", "metadata", "status", "abort-notice"] as const;
/** Writes into decode's memory. */
export const WRITE_POINTS = ["kv-write", "state-write", "aux-write"] as const;
/** HTTP calls to prefill's bootstrap server. */
export const CALL_POINTS = ["register", "topology", "lookup"] as const;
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
  side?: Role;
  /** The TP rank that reaches the point. Absent means any. */
  rank?: number;
  action: FaultAction;
  /** The side that is aborted (by default both), or killed, cut off or stalled (by default the one at the point). */
  target?: Role | "both";
  /** How long after the point an abort, kill, partition or stall begins. */
  after_s?: number;
  /** How long a delay, overtake, downtime, partition or stall lasts. The last three default to the rest of the load. */
  for_s?: number;
}
