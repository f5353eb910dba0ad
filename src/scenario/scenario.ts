import type { Gpu } from "../catalog/gpus.js";
import type { ModelShape } from "../catalog/models.js";
import type { Role } from "../events/facts.js";
import type { SourceLocation } from "../kernel/errors.js";
import type { Calibration } from "./calibration.js";
import type { Fault } from "./fault.js";
import type { Workload } from "./workload.js";

export const SCHEMA_VERSION = 1;

export type { Role };
export type FlagValue = string | number | boolean | readonly (string | number)[];

/** Everything that a run depends on, as plain data. Keys are those of a scenario file. */
export interface Scenario {
  schema_version?: number;
  /** A release such as "0.5.10.post1", or "reference". Defaults to the newest modelled release. */
  sglang?: string;
  /** Switches single defects on or off, whatever the release has. */
  defects?: Record<string, boolean>;
  gpu?: string | Gpu;
  /** Timing fitted to the user's own measurements. */
  calibration?: Calibration;
  /** Replaces every server's `model_path`. */
  model?: string | ModelShape;
  seed?: number;
  servers: ServerSpec[];
  router?: RouterSpec;
  workload?: Workload;
  /** Seconds to stay up with no traffic once the workload has ended. */
  idle_s?: number;
  /** What was assumed in making this scenario. Every result repeats it. */
  assumptions?: string[];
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

export const ROUTER_POLICIES = ["round_robin", "random", "power_of_two", "cache_aware"] as const;
export type RouterPolicy = (typeof ROUTER_POLICIES)[number];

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

/** Every scripted fault, under requests and then under servers. */
export function faultsOf({ servers, workload }: Scenario): Fault[] {
  const requests = workload?.kind === "requests" ? [...(workload.warmup ?? []), ...workload.requests] : [];
  return [...requests, ...servers].flatMap(({ faults }) => faults ?? []);
}
