import fc from "fast-check";
import { expect, test } from "vitest";
import { findFlaw, type Patch, sortRuns } from "../../src/checks/coverage.js";
import { rectanglesOf } from "../../src/checks/geometry.js";
import type { BufferFamily } from "../../src/events/facts.js";
import { promptOf } from "../../src/kernel/prompt.js";

const family = (rowBytes: number, layers = 1): BufferFamily => ({
  index: 0,
  part: "k",
  pool: "full",
  draft: false,
  firstLayer: 0,
  layers,
  rowBytes,
  rowsPerItem: 1,
  shards: 1,
  blockBytes: [rowBytes],
});

test("the rectangles of a copy that keeps its columns hold exactly its bytes", () => {
  const size = fc.integer({ min: 1, max: 40 });
  const property = fc.property(
    fc.integer({ min: 1, max: 8 }),
    fc.nat(40),
    fc.nat(5),
    size,
    (width, srcOffset, rowsOn, bytes) => {
      const dstOffset = srcOffset + rowsOn * width;
      const copy = {
        src: family(width),
        dst: family(width),
        srcLayer: 0,
        dstLayer: 0,
        layers: 1,
        count: 1,
        srcStep: 0,
        dstStep: 0,
      };
      const moves = rectanglesOf({ ...copy, srcOffset, dstOffset, bytes }).flatMap((rectangle) =>
        Array.from({ length: rectangle.rows * rectangle.bytes }, (_, i) => {
          const offset = Math.floor(i / rectangle.bytes) * width + (i % rectangle.bytes);
          return [
            rectangle.srcRow * width + rectangle.srcColumn! + offset,
            rectangle.dstRow * width + rectangle.dstColumn + offset,
          ];
        }),
      );
      expect(moves).toEqual(Array.from({ length: bytes }, (_, i) => [srcOffset + i, dstOffset + i]));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a read has a flaw exactly when painting cell by cell leaves a wrong cell", () => {
  const [ours, theirs] = [promptOf([[1, 4]]), promptOf([[2, 4]])];
  const range = (size: number) =>
    fc.oneof(
      fc.constant([0, size]),
      fc.tuple(fc.nat(size - 1), fc.nat(size - 1)).map(([a, b]) => [Math.min(a, b), Math.abs(a - b) + 1]),
    );
  const patch = fc
    .tuple(
      range(4),
      range(2),
      range(2),
      fc.constantFrom(ours, ours, ours, theirs, undefined),
      fc.constantFrom(0, 0, 0, 1),
    )
    .map(([[row, rows], [layer, layers], [column, bytes], prompt, shift]): Patch => {
      return { row, rows, layer, layers, column, bytes, prompt, position: row + shift, misplaced: false };
    });
  const outcomes = new Set<boolean>();
  const property = fc.property(fc.array(patch, { maxLength: 6 }), (patches) => {
    const within = (index: number, first: number, count: number) => index >= first && index < first + count;
    const sound = Array.from({ length: 16 }, (_, cell) => {
      const last = patches.findLast(
        (p) =>
          within(cell >> 2, p.row, p.rows) &&
          within((cell >> 1) & 1, p.layer, p.layers) &&
          within(cell & 1, p.column, p.bytes),
      );
      return last?.prompt === ours && last.position === last.row;
    }).every(Boolean);
    const read = {
      runs: sortRuns({ pool: "full", runs: [0, 4], position: 0 }),
      from: 0,
      to: 4,
      prompt: ours,
    };
    expect(findFlaw(patches, family(2, 2), read) === undefined).toBe(sound);
    outcomes.add(sound);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(outcomes.size).toBe(2);
});
