import fc from "fast-check";
import { expect, test } from "vitest";
import { SwaMapping } from "../../src/memory/allocator/swa-mapping.js";
import { Span } from "../../src/memory/span.js";

const range = (start: number, count: number) => Array.from({ length: count }, (_, i) => start + i);
const step = fc.record({
  op: fc.constantFrom("set", "unset", "setOne", "move"),
  start: fc.nat(300),
  count: fc.nat(200),
  other: fc.nat(300),
});

test("the mapping behaves as a flat table", () => {
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      const mapping = new SwaMapping();
      const table = range(0, 512).fill(0);
      for (const { op, start, count, other } of steps) {
        const slots = range(start, count);
        if (op === "unset") {
          mapping.unset(Span.of(slots));
          table.fill(0, start, start + count);
        } else if (op === "setOne") {
          mapping.setOne(start, other);
          table[start] = other;
        } else {
          const values = op === "set" ? range(other, count) : table.slice(other, other + count);
          mapping.set(Span.of(slots), Span.of(values));
          table.splice(start, count, ...values);
        }
        const expected = table.slice(other, other + count);
        expect(mapping.translate(Span.of(range(other, count))).toArray()).toEqual(expected);
        expect(mapping.mapped(Span.of(range(other, count))).toArray()).toEqual(expected.filter(Boolean));
      }
      expect(table.map((_, slot) => mapping.get(slot))).toEqual(table);
    }),
    { seed: 1, numRuns: 200 },
  );
});
