import type { TransferBehaviour } from "../catalog/behaviour/transfer.js";
import { SglangError } from "../kernel/errors.js";
import type { Pair } from "./pairing.js";
import type { Addressing } from "./write.js";

/** A rank's position in its attention TP group. */
export interface TpPosition {
  readonly tpSize: number;
  readonly tpRank: number;
}

export interface HeadGeometry {
  readonly totalKvHeads: number;
  readonly pageSize: number;
  readonly srcItemLen: number;
  readonly dstItemLen: number;
}

/** `send_kvcache_slice`: which heads of each token one prefill rank sends to one decode rank. */
export function headSlice(
  src: TpPosition,
  dst: TpPosition,
  { totalKvHeads, pageSize, srcItemLen, dstItemLen }: HeadGeometry,
  { gatherWrapsHeads, scatterWrapsHeads, scatterFollowsReplication }: TransferBehaviour,
): Addressing {
  const srcHeads = Math.max(1, Math.floor(totalKvHeads / src.tpSize));
  const dstHeads = gatherWrapsHeads
    ? Math.max(1, Math.floor(totalKvHeads / dst.tpSize))
    : Math.floor((srcHeads * src.tpSize) / dst.tpSize);
  if (dstHeads === 0) {
    const detail = `worked out 0 heads for each of ${dst.tpSize} decode ranks`;
    throw new SglangError("other", "send_kvcache_slice", "integer division or modulo by zero", detail);
  }
  const headBytes = Math.floor(Math.floor(dstItemLen / pageSize) / dstHeads);
  const distinctRank = ({ tpSize, tpRank }: TpPosition): number =>
    Math.floor(tpRank / Math.max(1, Math.floor(tpSize / totalKvHeads)));

  let [srcHead, dstHead, heads] = [0, 0, srcHeads];
  if (src.tpSize > dst.tpSize) {
    dstHead = gatherWrapsHeads ? (distinctRank(src) * srcHeads) % dstHeads : src.tpRank * srcHeads;
  } else {
    srcHead = (scatterFollowsReplication ? distinctRank(dst) : dst.tpRank) * dstHeads;
    if (scatterWrapsHeads) srcHead %= srcHeads;
    heads = dstHeads;
  }
  const slice = {
    rowsPerItem: pageSize,
    srcOffset: srcHead * headBytes,
    dstOffset: dstHead * headBytes,
    bytes: heads * headBytes,
  };
  return { srcItemLen, dstItemLen, slice };
}

/** `_send_mamba_state_slice`: which part of one state buffer's item goes from one rank to another. */
export function stateSlices(
  src: TpPosition,
  dst: TpPosition,
  pair: Pair,
  { slicesConvByBlock }: TransferBehaviour,
): Addressing[] {
  const srcBlocks = slicesConvByBlock ? pair.src.family.blockBytes : [pair.src.itemLen];
  const dstBlocks = slicesConvByBlock ? pair.dst.family.blockBytes : [pair.dst.itemLen];
  const gathers = src.tpSize > dst.tpSize;
  let [srcStart, dstStart] = [0, 0];
  return srcBlocks.map((srcBytes, i) => {
    const dstBytes = dstBlocks[i];
    const slice = {
      rowsPerItem: 1,
      srcOffset: srcStart + (gathers ? 0 : (dst.tpRank * dstBytes) % srcBytes),
      dstOffset: dstStart + (gathers ? (src.tpRank % Math.floor(src.tpSize / dst.tpSize)) * srcBytes : 0),
      bytes: gathers ? srcBytes : dstBytes,
    };
    srcStart += srcBytes;
    dstStart += dstBytes;
    return { srcItemLen: pair.src.itemLen, dstItemLen: pair.dst.itemLen, slice };
  });
}
