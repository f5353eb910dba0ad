import type { ErrorKind } from "../kernel/errors.js";
import type { PoolName } from "../kernel/pages.js";

export type Side = "prefill" | "decode";
/** A `colocated` server runs both phases itself: it was launched without `--disaggregation-mode`. */
export type Role = (typeof ROLES)[number];
export const ROLES = ["prefill", "decode", "colocated"] as const;

/** One scheduler: a DP rank and pipeline stage of one incarnation of a worker. */
export interface Place {
  readonly id: number;
  readonly worker: string;
  readonly side: Role;
  readonly dpRank: number;
  readonly ppRank: number;
  /** Schedulers that step together share a loop. */
  readonly loop: number;
}

/** `client` requests are the workload. `canary` requests test recovery once the faults are over. */
export type RequestKind = "client" | "bench-warmup" | "canary" | "warmup" | "probe";

export const KVPoll = {
  Failed: 0,
  Bootstrapping: 1,
  WaitingForInput: 2,
  Transferring: 3,
  Success: 4,
} as const;
export type KVPoll = (typeof KVPoll)[keyof typeof KVPoll];

export type Stage =
  | "bootstrap"
  | "prealloc"
  | "waiting"
  | "inflight"
  | "transfer"
  | "running"
  | "retracted"
  /** Answered, with memory held back until no write can touch it. */
  | "draining";

export type FailureKind =
  | "abort"
  | "timeout"
  /** Refused as the client's mistake, with a 400. */
  | "invalid"
  /** Refused because the two sides are incompatible. */
  | "mismatch"
  /** The other side, or another rank, failed first. */
  | "peer"
  | "transport"
  | "memory"
  | "corrupt"
  /** The router had no worker to send it to. */
  | "unavailable";

export interface Failure {
  readonly kind: FailureKind;
  /** What SGLang would print. */
  readonly message: string;
  /** The upstream function that decides it. */
  readonly where: string;
  /** What the `peer` met. In a pipeline, its notice can arrive before it has answered for the request itself. */
  readonly peerKind?: FailureKind;
}

export interface Raised {
  readonly kind: ErrorKind;
  readonly where: string;
  readonly message: string;
  readonly detail?: string;
}

export type DataPool = Exclude<PoolName, "request">;

/** Buffers of one geometry, one per layer, as every TP rank of a scheduler has them. */
export interface BufferFamily {
  /** Position among the scheduler's families. */
  readonly index: number;
  readonly part: "k" | "v" | "latent" | "indexer" | "conv" | "ssm" | "metadata";
  readonly pool: DataPool;
  readonly draft: boolean;
  /** Layers are numbered over the whole model, within the family's kind. */
  readonly firstLayer: number;
  readonly layers: number;
  readonly rowBytes: number;
  readonly rowsPerItem: number;
  readonly shards: number;
  readonly blockBytes: readonly number[];
}

/** What can be seen of a scheduler from outside. */
export interface SchedulerFacts {
  readonly tpSize: number;
  readonly ppSize: number;
  readonly pageSize: number;
  readonly kvCacheDtype: string;
  readonly radixCache: boolean;
  readonly pollingInterval: number;
  readonly families: readonly BufferFamily[];
}

/** `count` equal pieces, `bytes` long, copied between `layers` pairs of buffers. Offsets are from each buffer's start. */
export interface Copy {
  readonly src: BufferFamily;
  readonly dst: BufferFamily;
  readonly srcLayer: number;
  readonly dstLayer: number;
  readonly layers: number;
  readonly srcOffset: number;
  readonly dstOffset: number;
  readonly bytes: number;
  readonly count: number;
  readonly srcStep: number;
  readonly dstStep: number;
}

/** Rows of one pool that hold consecutive positions of a prompt. */
export interface Rows {
  readonly pool: DataPool;
  /** Flat pairs: first row, count. */
  readonly runs: readonly number[];
  /** The position in the first row. A state or metadata slot stands for the last position that it sums up. */
  readonly position: number;
}

export interface PoolCensus {
  readonly pool: PoolName;
  readonly size: number;
  readonly free: number;
  readonly cached: number;
}

export type WriteKind = "kv" | "state" | "aux";

/** When a request passed each point on its way to its first token. 0 for a point that it has not passed. */
export interface Milestones {
  /** It joined prefill's bootstrap queue. */
  arrivedUs: number;
  /** Decode took its pages. */
  preallocatedUs: number;
  /** It joined the queue for a prefill batch. */
  queuedUs: number;
  /** The GPUs began on its first chunk. */
  startedUs: number;
  computedUs: number;
  /** Decode saw the transfer succeed. */
  transferredUs: number;
  /** Not a time: how much of its prompt the prefix cache had. */
  cachedTokens: number;
}

/** A reading of one worker. The times and the count are totals over all its incarnations. */
export interface Gauges {
  readonly worker: string;
  readonly role: Role;
  /** The mean over its GPUs, and over their links. */
  gpuBusyUs: number;
  linkBusyUs: number;
  /** The part of `gpuBusyUs` in steps that ran prompts. */
  promptBusyUs: number;
  retractions: number;
  /** Whether a request is being held back for lack of KV memory. */
  waitsForMemory: boolean;
  /** On a colocated server, whether one is held back by the limit on running requests. */
  waitsForSlots: boolean;
  /** The share of its KV pool that requests hold or lock, as SGLang's `token usage` is. */
  poolUsed: number;
  /** Requests that it has been given and has not answered. */
  requests: number;
}
