import type { BufferFamily, Copy } from "../events/facts.js";

/** The same columns of consecutive rows. */
export interface Rectangle {
  readonly srcRow: number;
  readonly dstRow: number;
  readonly rows: number;
  /** Absent where the bytes cut across rows differently on the two sides, so that none keeps its column. */
  readonly srcColumn: number | undefined;
  readonly dstColumn: number;
  readonly bytes: number;
}

/** Cuts a copy, which is in bytes, along the rows of its buffers. */
export function rectanglesOf({
  src,
  dst,
  srcOffset,
  dstOffset,
  bytes,
  count,
  srcStep,
  dstStep,
}: Copy): Rectangle[] {
  const width = dst.rowBytes;
  const srcRow = Math.floor(srcOffset / src.rowBytes);
  const dstRow = Math.floor(dstOffset / width);
  const srcColumn = srcOffset - srcRow * src.rowBytes;
  const dstColumn = dstOffset - dstRow * width;

  const withinRows = srcColumn + bytes <= src.rowBytes && dstColumn + bytes <= width;
  if (withinRows && (count === 1 || (srcStep === src.rowBytes && dstStep === width))) {
    return [{ srcRow, dstRow, rows: count, srcColumn, dstColumn, bytes }];
  }
  if (count > 1 || src.rowBytes !== width || srcColumn !== dstColumn) {
    const rows = Math.ceil((dstColumn + (count - 1) * dstStep + bytes) / width);
    return [{ srcRow, dstRow, rows, srcColumn: undefined, dstColumn: 0, bytes: width }];
  }
  const rectangles: Rectangle[] = [];
  for (let from = dstColumn, end = dstColumn + bytes; from < end;) {
    const row = Math.floor(from / width);
    const column = from - row * width;
    const rows = column === 0 ? Math.max(1, Math.floor((end - from) / width)) : 1;
    const taken = Math.min(width - column, end - from);
    rectangles.push({
      srcRow: srcRow + row,
      dstRow: dstRow + row,
      rows,
      srcColumn: column,
      dstColumn: column,
      bytes: taken,
    });
    from += rows * taken;
  }
  return rectangles;
}

export interface TpPlace {
  readonly tpRank: number;
  readonly tpSize: number;
}

/** Where a column of one rank's row lies in the unsharded row, and how many bytes follow it there in one piece. */
function locate(
  { blockBytes, shards }: BufferFamily,
  { tpRank, tpSize }: TpPlace,
  column: number,
): [number, number] {
  const shard = Math.floor((tpRank * shards) / tpSize);
  let start = 0;
  for (const size of blockBytes) {
    if (column < size) return [start + shard * size + column, size - column];
    column -= size;
    start += size * shards;
  }
  return [-1, Infinity];
}

const NAMES = {
  k: "K",
  v: "V",
  latent: "KV",
  indexer: "indexer data",
  conv: "convolution state",
  ssm: "recurrent state",
};

export function nameOf({ part, pool, draft }: BufferFamily): string {
  if (part === "metadata") return "metadata";
  return `${draft ? "draft " : ""}${pool === "swa" ? "sliding-window " : ""}${NAMES[part]}`;
}

/** How a rectangle's bytes differ from what belongs where they land, other than in their token. */
export function misplacement(
  copy: Copy,
  rectangle: Rectangle,
  from: TpPlace,
  to: TpPlace,
): string | undefined {
  const { src, dst, srcLayer, dstLayer } = copy;
  const { srcColumn, dstColumn, bytes } = rectangle;
  if (src.part !== dst.part || src.pool !== dst.pool || src.draft !== dst.draft || srcLayer !== dstLayer) {
    return `layer ${srcLayer}'s ${nameOf(src)} written into layer ${dstLayer}'s ${nameOf(dst)}`;
  }
  if (srcColumn === undefined || src.rowBytes * src.shards !== dst.rowBytes * dst.shards) {
    return `its ${nameOf(src)} written out of step with decode's token slots`;
  }
  for (let done = 0; done < bytes;) {
    const [source, srcLeft] = locate(src, from, srcColumn + done);
    const [target, dstLeft] = locate(dst, to, dstColumn + done);
    if (source !== target) {
      const unit = dst.pool === "mamba" ? "channels" : "heads";
      return `its ${nameOf(src)} written to the wrong ${unit} of decode's TP rank ${to.tpRank}`;
    }
    done += Math.min(srcLeft, dstLeft);
  }
  return undefined;
}
