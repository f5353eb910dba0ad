import type { EventOf, Observer } from "../events/events.js";
import { toSeconds, US_PER_S } from "../kernel/time.js";
import { summarise } from "./distribution.js";

const LATENCIES = ["e2e_latency", "ttft", "tpot", "itl"] as const;
type Latency = (typeof LATENCIES)[number];
type Statistic = "mean" | "median" | "std" | "p90" | "p95" | "p99" | "max";

/** bench_serving's figures, under its names. */
export type ServingMetrics = Record<`${Statistic}_${Latency}_ms`, number> & {
  duration: number;
  completed: number;
  total_input_tokens: number;
  total_output_tokens: number;
  request_throughput: number;
  input_throughput: number;
  output_throughput: number;
  total_throughput: number;
  concurrency: number;
  max_output_tokens_per_s: number;
  max_concurrent_requests: number;
};

/** Measures the clients' requests as bench_serving does. Failed ones count only towards the duration. */
export class ServingMeter {
  private startUs = 0;
  private endUs = 0;
  private inputTokens = 0;
  private outputTokens = 0;
  private open = 0;
  private mostOpen = 0;
  private readonly samplesUs = { e2e_latency: [] as number[], ttft: [] as number[], tpot: [] as number[] };
  /** Gaps between tokens take few distinct values, so they are counted, not listed. */
  private readonly gaps = new Map<number, number>();
  private readonly tokensBySecond = new Map<number, number>();

  readonly observer: Observer = {
    phase: ({ phase, timeUs }) => {
      if (phase === "load") this.startUs = this.endUs = timeUs;
    },
    sent: ({ kind, attempt, sample }) => {
      if (kind === "client" && attempt === 1 && sample === 0)
        this.mostOpen = Math.max(this.mostOpen, ++this.open);
    },
    tokens: ({ gapUs, count, timeUs }) => {
      this.gaps.set(gapUs, (this.gaps.get(gapUs) ?? 0) + count);
      this.countTokens(timeUs, count);
    },
    completed: (event) => this.complete(event),
    crashed: ({ timeUs }) => (this.endUs = this.open > 0 ? timeUs : this.endUs),
  };

  get metrics(): ServingMetrics {
    const duration = toSeconds(this.endUs - this.startUs);
    const perSecond = (count: number): number => (duration > 0 ? count / duration : 0);
    const completed = this.samplesUs.e2e_latency.length;
    const gapsUs = Float64Array.from(this.gaps.keys()).sort();
    const latencies: Partial<ServingMetrics> = {};
    for (const name of LATENCIES) {
      const summary =
        name === "itl"
          ? summarise(
              gapsUs,
              gapsUs.map((gapUs) => this.gaps.get(gapUs) ?? 0),
            )
          : summarise(Float64Array.from(this.samplesUs[name]).sort());
      const { mean, std, max } = summary;
      const [median, p90, p95, p99] = [50, 90, 95, 99].map((percent) => summary.percentile(percent));
      for (const [statistic, us] of Object.entries({ mean, median, std, p90, p95, p99, max })) {
        latencies[`${statistic as Statistic}_${name}_ms`] = us / 1000;
      }
    }
    return {
      duration,
      completed,
      total_input_tokens: this.inputTokens,
      total_output_tokens: this.outputTokens,
      request_throughput: perSecond(completed),
      input_throughput: perSecond(this.inputTokens),
      output_throughput: perSecond(this.outputTokens),
      total_throughput: perSecond(this.inputTokens + this.outputTokens),
      ...latencies,
      concurrency: perSecond(((latencies.mean_e2e_latency_ms ?? 0) / 1000) * completed),
      max_output_tokens_per_s: [...this.tokensBySecond.values()].reduce(
        (most, count) => Math.max(most, count),
        0,
      ),
      max_concurrent_requests: this.mostOpen,
    } as ServingMetrics;
  }

  private countTokens(timeUs: number, count: number): void {
    const second = Math.floor((timeUs - this.startUs) / US_PER_S);
    this.tokensBySecond.set(second, (this.tokensBySecond.get(second) ?? 0) + count);
  }

  private complete({
    kind,
    failure,
    timeUs,
    sentUs,
    firstTokenUs,
    inputLen,
    outputLen,
  }: EventOf<"completed">): void {
    if (kind !== "client") return;
    this.open--;
    this.endUs = timeUs;
    if (failure) return;
    this.inputTokens += inputLen;
    this.outputTokens += outputLen;
    this.countTokens(firstTokenUs, 1);
    this.samplesUs.e2e_latency.push(timeUs - sentUs);
    this.samplesUs.ttft.push(firstTokenUs - sentUs);
    if (outputLen > 1) this.samplesUs.tpot.push((timeUs - firstTokenUs) / (outputLen - 1));
  }
}
