import { type Deployment, gpusOfWorker, routesBlindly, type ServerConfig } from "../scenario/deployment.js";
import type { Measurement } from "./measure.js";
import type { TtftPart } from "./ttft-parts.js";

export type Resource =
  | "prefill_compute"
  | "prefill_memory"
  | "prefill_slots"
  | "decode_memory"
  | "decode_slots"
  | "decode_compute"
  | "link"
  | "descriptors"
  | "front_end"
  | "failures"
  | "none";

export interface Bottleneck {
  resource: Resource;
  sentence: string;
}

type Run = Omit<Measurement, "bottleneck">;

/** A wait is worth naming once it takes this much of TTFT. Under a closed loop, waits must take this much of a request's life. */
const NOTABLE_SHARE = 0.25;
const NOTABLE_IN_LOOP = 0.1;
const BUSY = 0.5;
/** Above this, no routing could find prompts much more time. */
const SATURATED = 0.9;
/** The share of the time for which admission must lack memory or places, for those to be blamed. */
const SHORT = 0.05;
/** The share of the clients' limit that must be in use for it to set the rate. */
const FULL = 0.7;
/** Retractions or failures for each request. */
const NOTABLE_RATE = 0.01;
/** A batch of prompts with fewer tokens than this leaves much of a GPU unused. */
const SMALL_BATCH_TOKENS = 1024;
/** The parts of TTFT in which a request waits for something that others have. */
const WAITS = [
  "prealloc_queue",
  "bootstrap_queue",
  "prefill_queue",
  "transfer",
  "decode_queue",
  "front_end",
] as const;
/** Those in which it holds decode's pages and is not there yet. */
const UPSTREAM = ["bootstrap_queue", "prefill_queue", "prefill_compute", "transfer"] as const;

const NAMES = {
  prefill_compute: "Prefill compute",
  prefill_memory: "Prefill's KV pool",
  prefill_slots: "Prefill's limit on running requests (--max-running-requests)",
  decode_slots: "The limit on running requests (--max-running-requests)",
  decode_compute: "Decode compute",
  link: "The KV link",
  descriptors: "Sending KV in many small pieces",
  front_end: "The front end",
};

function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

function blame(resource: keyof typeof NAMES, why: string): Bottleneck {
  return { resource, sentence: `${NAMES[resource]} is the bottleneck: ${why}.` };
}

/** What holds the deployment back, judged by where requests wait and by what is full while they do. */
export function bottleneckOf(run: Run, deployment: Deployment, maxConcurrency = Infinity): Bottleneck {
  const { ttft_parts_ms: parts, usage, completed, failed, retractions, targets } = run;
  if (completed === 0)
    return { resource: "none", sentence: "No request succeeded, so there is no bottleneck to name." };
  if (failed > NOTABLE_RATE * completed) {
    const sentence = `${percent(failed / (failed + completed))} of requests failed, which hides the bottleneck: remove the cause or lower the load.`;
    return { resource: "failures", sentence };
  }
  const closed = run.concurrency > FULL * maxConcurrency;
  const waitedMs = WAITS.reduce((sum, part) => sum + parts[part], 0);
  // A closed loop starts with all its clients at once, and that one queue can be much of a short TTFT.
  const matters =
    !closed || waitedMs > NOTABLE_IN_LOOP * run.mean_e2e_latency_ms || targets?.ttft?.met === false;
  const disaggregated = usage.length > 1;
  const cause = matters && (disaggregated ? causeOfWait(run, deployment) : causeOfColocatedWait(run));
  if (cause) return cause;
  if (retractions > NOTABLE_RATE * completed)
    return memory(run, `requests were retracted ${retractions.toLocaleString("en-US")} times`);

  const [first, last] = [usage[0], usage[usage.length - 1]];
  const prompts = disaggregated
    ? `prefill's GPUs are busy ${percent(first.gpu_busy)} of the time`
    : `prompts take ${percent(first.prompt_busy)} of the GPUs' time`;
  if (targets?.tpot?.met === false) {
    return !disaggregated && first.prompt_busy > NOTABLE_SHARE
      ? blame("prefill_compute", `${prompts}, and the steps that wait for them miss the TPOT target`)
      : blame("decode_compute", "its steps are too slow for the TPOT target");
  }
  if (closed) {
    const decoding = 1 - run.mean_ttft_ms / run.mean_e2e_latency_ms;
    const sentence =
      `The clients' limit of ${maxConcurrency} at a time sets the rate: ` +
      `a request spends ${percent(decoding)} of its time decoding, and ${prompts}.`;
    return { resource: "none", sentence };
  }
  const pool = `${disaggregated ? "decode's" : "the"} KV pool fills to ${percent(last.pool_used_max)} at most`;
  return { resource: "none", sentence: `Nothing is saturated: ${prompts}, and ${pool}.` };
}

function causeOfWait(run: Run, deployment: Deployment): Bottleneck | undefined {
  const { servers } = deployment;
  const { ttft_parts_ms: parts, mean_ttft_ms: ttftMs } = run;
  const [prefill, decode] = run.usage;
  const total = (names: readonly TtftPart[]): number => names.reduce((sum, name) => sum + parts[name], 0);
  const longestOf = (names: readonly TtftPart[]): TtftPart =>
    names.reduce((a, b) => (parts[b] > parts[a] ? b : a));
  let longest = longestOf(WAITS);
  let waitMs = parts[longest];
  if (waitMs < NOTABLE_SHARE * ttftMs) return undefined;
  const spent = (): string => `${percent(waitMs / ttftMs)} of TTFT`;

  // By Little's law, decode's pool is then mostly held by requests that are stuck before they reach it.
  const backedUp = total(UPSTREAM) > run.mean_e2e_latency_ms - ttftMs + parts.decode_queue;
  if (longest === "prealloc_queue") {
    const why = `waiting in decode's prealloc queue takes ${spent()}`;
    if (!backedUp) return decode.memory_wait > SHORT ? memory(run, why) : blame("decode_slots", why);
    longest = longestOf(UPSTREAM);
  }
  if (longest === "decode_queue") {
    const why = `waiting for a place in decode's batch takes ${spent()}`;
    return waitMs > 2 * run.mean_itl_ms ? blame("decode_slots", why) : undefined;
  }
  if (longest === "front_end") return frontEnd(run);

  const transfers = longest === "transfer";
  waitMs =
    total(transfers ? ["transfer"] : ["bootstrap_queue", "prefill_queue"]) +
    (backedUp ? parts.prealloc_queue : 0);
  const why = `${transfers ? "waiting for the transfer" : "queueing for a prefill batch"} takes ${spent()}`;
  if (Math.max(prefill.link_busy, decode.link_busy) > Math.max(BUSY, transfers ? 0 : prefill.gpu_busy))
    return link(run, servers, why);
  if (transfers) return undefined;
  const promptTokens = (run.total_input_tokens / run.completed) * (1 - run.cache_hit_rate);
  const isCramped = ({ role, maxRunningRequests }: ServerConfig): boolean =>
    role === "prefill" && maxRunningRequests * promptTokens < SMALL_BATCH_TOKENS;
  if (servers.some(isCramped)) return blame("prefill_slots", `its batches are small, and ${why}`);
  if (prefill.memory_wait > SHORT && prefill.gpu_busy < BUSY) return blame("prefill_memory", why);
  const uneven = prefill.gpu_busy_max > prefill.gpu_busy + NOTABLE_SHARE;
  const busiest = uneven ? ` (${percent(prefill.gpu_busy_max)} on the busiest worker)` : "";
  const bursts = prefill.gpu_busy_max < BUSY ? ", in bursts" : "";
  const routing =
    routesBlindly(deployment) && prefill.gpu_busy < SATURATED
      ? ". The router's cache_aware policy does not see that queue: try round_robin"
      : "";
  return blame(
    "prefill_compute",
    `its GPUs are busy ${percent(prefill.gpu_busy)} of the time${busiest}${bursts}, and ${why}${routing}`,
  );
}

function causeOfColocatedWait(run: Run): Bottleneck | undefined {
  const { prefill_queue: queuedMs, front_end: frontMs } = run.ttft_parts_ms;
  if (Math.max(queuedMs, frontMs) < NOTABLE_SHARE * run.mean_ttft_ms) return undefined;
  if (frontMs > queuedMs) return frontEnd(run);
  const { prompt_busy, gpu_busy, memory_wait, slot_wait } = run.usage[0];
  const why = `waiting to be admitted takes ${percent(queuedMs / run.mean_ttft_ms)} of TTFT`;
  // Prompts go first, so where they take most of the time the running requests pile up in a pool of any size.
  if (prompt_busy < BUSY * gpu_busy && Math.max(memory_wait, slot_wait) > SHORT)
    return memory_wait > slot_wait ? memory(run, why) : blame("decode_slots", why);
  // A prompt always waits for the step that is under way.
  if (queuedMs < 2 * run.median_itl_ms) return undefined;
  return blame("prefill_compute", `prompts take ${percent(prompt_busy)} of the GPUs' time, and ${why}`);
}

function frontEnd({ ttft_parts_ms: parts, mean_ttft_ms, max_itl_ms }: Run): Bottleneck | undefined {
  const why = `routing, tokenising and retries take ${percent(parts.front_end / mean_ttft_ms)} of TTFT`;
  return parts.front_end > 2 * max_itl_ms ? blame("front_end", why) : undefined;
}

function memory({ usage }: Run, why: string): Bottleneck {
  const pool = usage.length > 1 ? "Decode's KV pool" : "The KV pool";
  const fill = percent(usage[usage.length - 1].pool_used_max);
  return {
    resource: "decode_memory",
    sentence: `${pool} is the bottleneck: it fills to ${fill}, and ${why}.`,
  };
}

/** Both ends carry the same bytes, so senders that are far busier than receivers spend their time on descriptors. */
function link({ usage }: Run, servers: readonly ServerConfig[], why: string): Bottleneck {
  const [sending, receiving] = usage.map(({ role, link_busy }) =>
    servers.reduce(
      (sum, own) => sum + (own.role === role ? own.count * gpusOfWorker(own) * link_busy : 0),
      0,
    ),
  );
  const [prefill, decode] = usage.map(({ link_busy }) => link_busy);
  if (prefill > decode && sending > 1.5 * receiving)
    return blame(
      "descriptors",
      `${why}. Equal TP on both sides or larger pages help, and a faster link does not`,
    );
  const side = prefill >= decode ? "prefill" : "decode";
  return blame("link", `it is busy ${percent(Math.max(prefill, decode))} of the time on ${side}, and ${why}`);
}
