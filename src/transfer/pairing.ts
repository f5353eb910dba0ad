import { SglangError } from "../kernel/errors.js";
import type { Buffer } from "./layout.js";

/** A prefill buffer and the decode buffer that it is written to. */
export interface Pair {
  readonly src: Buffer;
  readonly dst: Buffer;
}

function zip(src: readonly Buffer[], dst: readonly Buffer[], count: number, where: string): Pair[] {
  if (count > src.length || count > dst.length) {
    const detail = `paired ${src.length} prefill buffers with ${dst.length} decode buffers by position`;
    throw new SglangError("index", where, "list index out of range", detail);
  }
  return src.slice(0, count).map((buffer, i) => ({ src: buffer, dst: dst[i] }));
}

/** `get_mha_kv_ptrs_with_pp`: the lists hold every K and then every V, and only their lengths are known. */
export function pairMhaByPosition(
  src: readonly Buffer[],
  dst: readonly Buffer[],
  startLayer: number,
  guessesFirstV: boolean,
): Pair[] {
  const layers = src.length >> 1;
  const dstLayers = dst.length >> 1;
  // A count that does not divide decode's is taken to mean that decode has draft layers at the end.
  const firstV = guessesFirstV && layers < dstLayers ? dstLayers - (dstLayers % layers) : dstLayers;
  const start = layers === dstLayers ? 0 : startLayer;
  const where = "get_mha_kv_ptrs_with_pp";
  return [
    ...zip(src.slice(0, layers), dst.slice(start, start + layers), layers, where),
    ...zip(src.slice(layers), dst.slice(firstV + start, firstV + start + layers), layers, where),
  ];
}

/** `get_mla_kv_ptrs_with_pp`: one buffer per layer. */
export function pairMlaByPosition(
  src: readonly Buffer[],
  dst: readonly Buffer[],
  startLayer: number,
): Pair[] {
  const start = src.length === dst.length ? 0 : startLayer;
  return zip(src, dst.slice(start, start + src.length), src.length, "get_mla_kv_ptrs_with_pp");
}

/** Walks decode's list and takes the same position in prefill's. */
export function pairInOrder(src: readonly Buffer[], dst: readonly Buffer[], where: string): Pair[] {
  return zip(src, dst, dst.length, where);
}

/** Walks prefill's list and takes the same position in decode's, wherever the stage begins. */
export function pairFromFirst(src: readonly Buffer[], dst: readonly Buffer[], where: string): Pair[] {
  return zip(src, dst, src.length, where);
}

/** Pairs what holds the same thing, as is possible once both sides publish layer ids. */
export function pairByLayer(src: readonly Buffer[], dst: readonly Buffer[]): Pair[] {
  const pairs: Pair[] = [];
  let next = 0;
  for (const buffer of src) {
    const { part, draft } = buffer.family;
    const matches = (other: Buffer): boolean =>
      other.layer === buffer.layer && other.family.part === part && other.family.draft === draft;
    // The lists mostly run in step, so the search is rarely needed.
    const index = next < dst.length && matches(dst[next]) ? next : dst.findIndex(matches);
    if (index < 0) continue;
    pairs.push({ src: buffer, dst: dst[index] });
    next = index + 1;
  }
  return pairs;
}
