import { SglangError } from "../kernel/errors.js";

export interface Parallelism {
  readonly tpSize: number;
  readonly ppSize: number;
}

export interface RankMapping {
  /** With MLA only the first sends; the others get an empty page list. */
  readonly tpRanks: readonly number[];
  readonly cpRanks: readonly number[];
  readonly ppRanks: readonly number[];
  /** How many decode ranks each of those prefill ranks waits for. */
  readonly requiredDstInfoNum: number;
  /** How many completions this decode rank waits for. */
  readonly requiredResponseNum: number;
}

function range(first: number, count: number): number[] {
  const values: number[] = [];
  for (let i = 0; i < count; i++) values.push(first + i);
  return values;
}

/** SGLang's `_resolve_rank_mapping`: the prefill ranks that one decode rank talks to. */
export function resolveRankMapping(
  prefill: Parallelism & { readonly sendingCpRanks: number },
  decode: Parallelism & { readonly tpRank: number; readonly ppRank: number },
  isMla: boolean,
): RankMapping {
  if (decode.ppSize !== prefill.ppSize && decode.ppSize !== 1) {
    const message = `Decode pp size (${decode.ppSize}) should be equal to prefill pp size (${prefill.ppSize}) or 1`;
    throw new SglangError("mismatch", "_resolve_rank_mapping", message);
  }
  const fanOut = Math.max(1, Math.floor(decode.tpSize / prefill.tpSize));
  const fanIn = Math.max(1, Math.floor(prefill.tpSize / decode.tpSize));
  const ppRanks = decode.ppSize === prefill.ppSize ? [decode.ppRank] : range(0, prefill.ppSize);
  return {
    tpRanks: range(Math.floor(decode.tpRank / fanOut) * fanIn, fanIn),
    cpRanks: range(0, prefill.sendingCpRanks),
    ppRanks,
    requiredDstInfoNum: fanOut,
    requiredResponseNum: (isMla ? 1 : fanIn) * prefill.sendingCpRanks * ppRanks.length,
  };
}
