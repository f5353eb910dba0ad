import fc from "fast-check";
import { expect, test } from "vitest";
import { Span } from "../../src/memory/span.js";

const indices = fc
  .array(fc.tuple(fc.nat(20), fc.nat(6)))
  .map((runs) => runs.flatMap(([start, count]) => Array.from({ length: count }, (_, i) => start + i)));

test("a span behaves as the array of its indices", () => {
  fc.assert(
    fc.property(
      indices,
      indices,
      fc.nat(40),
      fc.nat(40),
      fc.integer({ min: 1, max: 5 }),
      (a, b, from, to, pageSize) => {
        const span = Span.of(a);
        span.append(Span.of(b));
        const all = [...a, ...b];
        expect(span.toArray()).toEqual(all);
        expect(all.map((_, position) => span.at(position))).toEqual(all);
        expect([span.length, span.last]).toEqual([all.length, all.at(-1) ?? -1]);
        expect(span.runs.length / 2).toBe(all.filter((index, i) => index !== all[i - 1] + 1).length);
        expect(span.slice(from, to)).toEqual(Span.of(all.slice(from, to)));
        const firstOfEachPage = all.filter((_, position) => position % pageSize === 0);
        expect(span.toPages(pageSize).toArray()).toEqual(
          firstOfEachPage.map((slot) => Math.floor(slot / pageSize)),
        );
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});
