import type { Side, Stage } from "../../events/facts.js";
import { unwrap } from "./lines.js";

/** What one "Prefill batch" or "Decode batch" line says. */
export interface Batch {
  line: number;
  time?: string;
  seconds?: number;
  text: string;
  queues: Partial<Record<Stage, number>>;
  /** The share in use of the fullest pool. */
  usage?: number;
}

/** The batch lines of one scheduler, thinned out if there are many. */
export interface BatchSeries {
  file: string;
  side: Side;
  /** Its DP rank and stage, where there are several. */
  rank: string;
  batches: Batch[];
}

/** Releases rename prefill's counters, and two of their names mean something else on decode. */
const COUNTERS: Record<Side, Partial<Record<string, Stage>>> = {
  prefill: {
    unbootstrapped: "bootstrap",
    prealloc: "bootstrap",
    bootstrap: "bootstrap",
    queue: "waiting",
    transferring: "inflight",
    inflight: "inflight",
  },
  decode: {
    prealloc: "prealloc",
    transfer: "transfer",
    retracted: "retracted",
    queue: "waiting",
    running: "running",
  },
};

const MOST_SPREAD = 512;
const MOST_RECENT = 64;
const MAX_PREFIX_CHARS = 400;
const MAX_SERIES = 1024;

type Kept = readonly [line: number, raw: string];

/** Keeps lines evenly spread over the whole log, and the last ones. Only those are ever parsed. */
class Sampler {
  private spread: Kept[] = [];
  private readonly recent: Kept[] = [];
  private stride = 1;
  private seen = 0;

  constructor(
    readonly side: Side,
    readonly rank: string,
  ) {}

  add(kept: Kept): void {
    this.recent[this.seen % MOST_RECENT] = kept;
    if (this.seen++ % this.stride === 0) this.spread.push(kept);
    if (this.spread.length < MOST_SPREAD) return;
    this.spread = this.spread.filter((_, i) => i % 2 === 0);
    this.stride *= 2;
  }

  get kept(): Kept[] {
    return [...new Set([...this.spread, ...this.recent])].sort(([a], [b]) => a - b);
  }
}

function batchOf([line, raw]: Kept, side: Side): Batch {
  const { text, time, seconds } = unwrap(raw);
  const queues: Batch["queues"] = {};
  for (const [, name, value] of text.matchAll(/#(\w+)-req: (\d{1,9})\b/g)) {
    const stage = COUNTERS[side][name];
    if (stage) queues[stage] = Number(value);
  }
  const usages = [...text.matchAll(/(?:token|mamba) usage: (\d\.\d+)/g)].map(([, share]) => Number(share));
  return { line, time, seconds, text, queues, ...(usages.length > 0 && { usage: Math.max(...usages) }) };
}

/** The batch lines of one file. They are most of a long log, so each is only sorted by scheduler. */
export class Batches {
  private readonly samplers = new Map<string, Sampler>();

  constructor(private readonly file: string) {}

  /** Returns false for any other line, and for each scheduler's first, which is worth reading in full. */
  absorb(raw: string, line: number): boolean {
    const start = raw.indexOf(" batch");
    if (start < 0 || start > MAX_PREFIX_CHARS || !raw.includes("-req: ", start)) return false;
    const side = raw.endsWith("Prefill", start) ? "prefill" : raw.endsWith("Decode", start) && "decode";
    if (!side) return false;
    // What is left of the prefix without its times names the container and the rank.
    const key = raw.slice(0, start).replace(/[\d/-]+[ T][\d:.,]{8,}|\d\d:\d\d:\d\d[.,\d]*/g, "");
    let sampler = this.samplers.get(key);
    const isKnown = sampler !== undefined || this.samplers.size >= MAX_SERIES;
    if (!isKnown) {
      sampler = new Sampler(
        side,
        unwrap(raw)
          .rank.match(/\b[DP]P\d+/g)
          ?.join(" ") ?? "",
      );
      this.samplers.set(key, sampler);
    }
    sampler?.add([line, raw]);
    return isKnown;
  }

  get series(): BatchSeries[] {
    return [...this.samplers.values()].map(({ side, rank, kept }) => ({
      file: this.file,
      side,
      rank,
      batches: kept.map((one) => batchOf(one, side)),
    }));
  }
}
