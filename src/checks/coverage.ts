import type { BufferFamily, Rows } from "../events/facts.js";
import { commonPrefixLength, type Prompt } from "../kernel/prompt.js";

/** What one write left in some rows of some layers of one rank's buffers. */
export interface Patch {
  readonly row: number;
  readonly rows: number;
  readonly layer: number;
  readonly layers: number;
  readonly column: number;
  readonly bytes: number;
  /** The prompt that the bytes were computed from, and the position in the first row. Absent for junk. */
  readonly prompt: Prompt | undefined;
  readonly position: number;
  readonly misplaced: boolean;
}

export interface Flaw {
  /** `shifted` and `misplaced` bytes are the request's own, in the wrong place. */
  readonly kind: "unwritten" | "junk" | "foreign" | "shifted" | "misplaced";
  readonly position: number;
  readonly layer: number;
}

/** Half-open ranges of position, layer and column. */
type Box = [number, number, number, number, number, number];

/** The runs of a read in row order, as [first row, end row, first position]. */
export type SortedRuns = readonly (readonly [number, number, number])[];

export function sortRuns({ runs, position }: Rows): SortedRuns {
  const sorted: [number, number, number][] = [];
  for (let i = 0; i < runs.length; position += runs[i + 1], i += 2)
    sorted.push([runs[i], runs[i] + runs[i + 1], position]);
  return sorted.length > 1 ? sorted.sort((a, b) => a[0] - b[0]) : sorted;
}

function firstEndingAfter(runs: SortedRuns, row: number): number {
  let [low, high] = [0, runs.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (runs[middle][1] <= row) low = middle + 1;
    else high = middle;
  }
  return low;
}

function overlaps(a: Box, b: Box): boolean {
  return a[0] < b[1] && b[0] < a[1] && a[2] < b[3] && b[2] < a[3] && a[4] < b[5] && b[4] < a[5];
}

function subtract(box: Box, hole: Box, rest: Box[]): void {
  const core: Box = [...box];
  for (let axis = 0; axis < 6; axis += 2) {
    if (core[axis] < hole[axis]) rest.push(core.with(axis + 1, hole[axis]) as Box);
    if (hole[axis + 1] < core[axis + 1]) rest.push(core.with(axis, hole[axis + 1]) as Box);
    core[axis] = Math.max(core[axis], hole[axis]);
    core[axis + 1] = Math.min(core[axis + 1], hole[axis + 1]);
  }
}

/** The first thing wrong with what a request would read from one family on one rank. Later patches hide earlier ones. */
export function findFlaw(
  patches: readonly Patch[],
  family: BufferFamily,
  read: { runs: SortedRuns; from: number; to: number; prompt: Prompt },
): Flaw | undefined {
  const { runs, prompt } = read;
  const pieces: { box: Box; flaw: Flaw["kind"] | undefined }[] = [];
  for (const patch of patches) {
    const endRow = patch.row + patch.rows;
    for (let i = firstEndingAfter(runs, patch.row); i < runs.length && runs[i][0] < endRow; i++) {
      const row = Math.max(patch.row, runs[i][0]);
      const from = runs[i][2] + row - runs[i][0];
      const to = from + Math.min(endRow, runs[i][1]) - row;
      let flaw: Flaw["kind"] | undefined;
      if (!patch.prompt) flaw = "junk";
      else if (patch.prompt !== prompt && commonPrefixLength(patch.prompt, prompt) < to) flaw = "foreign";
      else if (patch.misplaced) flaw = "misplaced";
      else if (patch.position + row - patch.row !== from) flaw = "shifted";
      const box: Box = [
        from,
        to,
        patch.layer,
        patch.layer + patch.layers,
        patch.column,
        patch.column + patch.bytes,
      ];
      const last = pieces.at(-1);
      // A fragmented write is still one box here, which keeps the subtraction small.
      if (
        last &&
        last.flaw === flaw &&
        last.box[1] === from &&
        box.every((edge, axis) => axis < 2 || edge === last.box[axis])
      ) {
        last.box[1] = to;
      } else pieces.push({ box, flaw });
    }
  }

  let needed: Box[] = [
    [read.from, read.to, family.firstLayer, family.firstLayer + family.layers, 0, family.rowBytes],
  ];
  for (let i = pieces.length - 1; i >= 0 && needed.length > 0; i--) {
    const { box, flaw } = pieces[i];
    const rest: Box[] = [];
    for (const part of needed) {
      if (!overlaps(part, box)) rest.push(part);
      else if (flaw)
        return { kind: flaw, position: Math.max(part[0], box[0]), layer: Math.max(part[2], box[2]) };
      else subtract(part, box, rest);
    }
    needed = rest;
  }
  return needed.length > 0 ? { kind: "unwritten", position: needed[0][0], layer: needed[0][2] } : undefined;
}
