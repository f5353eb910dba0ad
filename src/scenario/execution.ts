import type { Launch } from "./launch.js";
import { givenGraphSizes, largestGraphBatch } from "./mem-fraction.js";
import type { ServerArgs } from "./server-args.js";

/** Settings that decide how long a server's work takes, and nothing else. */
export interface Execution {
  /** The largest decode batch of a rank that replays a CUDA graph; 0 without graphs. */
  graphBatch: number;
  /** The batch sizes captured, ascending, where they are not SGLang's default ones. */
  graphSizes: readonly number[] | undefined;
  /** The most tokens of a rank's prompts that run under CUDA graphs; 0 for none. */
  prefillGraphTokens: number;
  /** How many groups of ranks divide the experts among them. */
  epSize: number;
  /** The output head sees only the requests of its own DP-attention rank. */
  localHead: boolean;
  /** Processes that tokenise prompts; 0 where they arrive as tokens. */
  tokenizers: number;
}

export function executionOf(
  launch: Launch,
  { parallel, cudaGraph, prefillGraphTokens }: ServerArgs,
): Execution {
  const { flags, model } = launch;
  const epSize = parallel.expertAllToAll ? parallel.tpSize : (flags.number("ep_size", 1) ?? 1);
  return {
    graphBatch: cudaGraph ? largestGraphBatch(launch, parallel) : 0,
    graphSizes: givenGraphSizes(launch),
    prefillGraphTokens,
    epSize: Math.min(epSize, parallel.tpSize, model.moe?.experts ?? 1),
    localHead: flags.has("enable_dp_lm_head"),
    tokenizers: flags.has("skip_tokenizer_init") ? 0 : (flags.number("tokenizer_worker_num", 1) ?? 1),
  };
}

/** The size of the graph that a batch of at most `graphBatch` requests is padded to. */
export function paddedBatch({ graphBatch, graphSizes }: Execution, requests: number): number {
  if (graphSizes) return graphSizes.find((size) => size >= requests) ?? graphBatch;
  const step = requests <= 2 ? 1 : requests <= 16 ? 4 : requests <= 256 ? 8 : requests <= 512 ? 16 : 32;
  return Math.min(graphBatch, Math.ceil(requests / step) * step);
}
