import type { RunList } from "./run-list.js";

// Scratch space, all zero between calls. `edges` has a bit per page; `summary` a bit per word of `edges`.
let edges = new Int32Array(0);
let summary = new Int32Array(0);

/**
 * Writes the pages of `sources` to `sorted`, ascending, in time proportional to the number of runs.
 * No page may exceed `lastPage`. A page listed twice stays listed twice.
 *
 * Each run flips one bit where it starts and one where it ends. Touching runs cancel at their shared
 * edge, so the bits left are, in order, the starts and ends of the sorted and joined runs.
 */
export function sortRuns(sources: readonly RunList[], sorted: RunList, lastPage: number): void {
  const summaryWords = ((lastPage + 1) >> 10) + 1;
  if (summary.length < summaryWords) {
    summary = new Int32Array(summaryWords);
    edges = new Int32Array(summaryWords << 5);
  }
  let pages = 0;
  for (const source of sources) {
    flipEdges(source);
    pages += source.length;
  }
  sorted.clear();
  drainEdges(sorted, summaryWords);
  // Overlapping runs cancel each other out, which only a double free brings about.
  if (sorted.length !== pages) sortPageByPage(sources, sorted);
}

function flipEdges({ buffer, head, tail }: RunList): void {
  const bits = edges;
  const words = summary;
  for (let i = head; i < tail; i += 2) {
    const start = buffer[i];
    const end = start + buffer[i + 1];
    bits[start >> 5] ^= 1 << start;
    bits[end >> 5] ^= 1 << end;
    words[start >> 10] |= 1 << (start >> 5);
    words[end >> 10] |= 1 << (end >> 5);
  }
}

function drainEdges(sorted: RunList, summaryWords: number): void {
  const bits = edges;
  const words = summary;
  let start = -1;
  for (let block = 0; block < summaryWords; block++) {
    for (let touched = words[block]; touched !== 0; touched &= touched - 1) {
      const word = (block << 5) + lowestBit(touched);
      for (let rest = bits[word]; rest !== 0; rest &= rest - 1) {
        const edge = (word << 5) + lowestBit(rest);
        if (start >= 0) sorted.push(start, edge - start);
        start = start >= 0 ? -1 : edge;
      }
      bits[word] = 0;
    }
    words[block] = 0;
  }
}

function lowestBit(word: number): number {
  return 31 - Math.clz32(word & -word);
}

function sortPageByPage(sources: readonly RunList[], sorted: RunList): void {
  const pages = Int32Array.from(sources.flatMap((source) => source.toSpan().toArray())).sort();
  sorted.clear();
  for (const page of pages) sorted.push(page, 1);
}
