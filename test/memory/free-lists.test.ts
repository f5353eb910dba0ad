import fc from "fast-check";
import { expect, test } from "vitest";
import { createPool } from "../../src/memory/allocator/create-pool.js";
import { SlotQueue } from "../../src/memory/slot-queue.js";
import { Span } from "../../src/memory/span.js";

const moves = fc.array(fc.tuple(fc.constantFrom("alloc", "free", "free and keep"), fc.nat(900)), {
  maxLength: 60,
  size: "max",
});

test("a page pool orders its lists as plain arrays would, even after double frees", () => {
  fc.assert(
    fc.property(fc.constantFrom(1, 2), fc.boolean(), moves, (pageSize, needSort, steps) => {
      // Over 1,024 pages, so that sorting crosses blocks of its bitmap.
      const pages = 1500;
      const pool = createPool({ pool: "full", sizeTokens: pages * pageSize, pageSize, needSort });
      const lists = { free: Span.range(1, pages).toArray(), release: [] as number[] };
      const freed = needSort ? "release" : "free";
      const rows: Span[] = [];
      for (const [move, n] of steps) {
        if (move === "alloc") {
          if (n > lists.free.length && lists.release.length > 0) {
            lists.free = lists.free.concat(lists.release.splice(0)).sort((a, b) => a - b);
          }
          const row = new Span();
          const fits = n <= lists.free.length;
          expect(pool.alloc({ id: 0, row }, n * pageSize)).toBe(fits);
          expect(row.toPages(pageSize).runs).toEqual(Span.of(lists.free.splice(0, fits ? n : 0)).runs);
          rows.push(row);
        } else if (rows.length > 0) {
          const row = move === "free" ? rows.splice(n % rows.length, 1)[0] : rows[n % rows.length];
          const given = row.toPages(pageSize).toArray();
          pool.free(row, 0);
          if (pageSize === 1) lists[freed].push(...given);
          else lists[freed].unshift(...[...new Set(given)].sort((a, b) => a - b));
        }
      }
      expect(pool.freePages.toSpan()).toEqual(Span.of(lists.free));
      expect(pool.releasePages.toSpan()).toEqual(Span.of(lists.release));
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("a slot queue takes from the end that its order names", () => {
  fc.assert(
    fc.property(fc.constantFrom("fifo", "lifo"), moves, (order, steps) => {
      const queue = new SlotQueue({ pool: "request", size: 3, first: 1, order });
      const model = [1, 2, 3];
      for (const [move, n] of steps) {
        if (move === "free") {
          queue.free(n);
          model.push(n);
        } else {
          expect(queue.alloc(0)).toBe(order === "fifo" ? model.shift() : model.pop());
        }
        expect([queue.available, queue.toArray()]).toEqual([model.length, model]);
      }
    }),
    { seed: 1 },
  );
});
