import { lastAtMost } from "../../kernel/collections.js";
import { isPaged, type PoolName } from "../../kernel/pages.js";
import type { FreeLists } from "../../memory/free-lists.js";
import { Span } from "../../memory/span.js";
import { Rows, withRoom } from "./rows.js";

export const NOBODY = -2;
/** `foreign`: a request that does not hold the page has written to it. */
export const Content = { empty: 0, filled: 1, foreign: 2 } as const;
export type Content = (typeof Content)[keyof typeof Content];

/** How much of each free list is kept. */
export const LIST_RUNS = 4;
export const MOST_CELLS = 512;
const MOST_CHANGES = 400_000;

const cellOf = (holder: number, content: Content): number => (holder - NOBODY) * 4 + content;
export const holderOf = (cell: number): number => (cell >> 2) + NOBODY;
export const contentOf = (cell: number): Content => (cell & 3) as Content;

/**
 * Who held each page or slot of one pool, at every step. It is a log that can be played either way. To bound it, a
 * large or busy pool of pages is sampled: a cell then stands for `stride` pages, and shows the first of them.
 */
export class PoolHistory {
  stride = 1;
  size = 0;
  /** How far into the pool anything has reached. */
  reach = 0;
  /** Step, cell, what it held, what it holds. */
  private changes = new Rows(4);
  /** Step, the two lengths, and the start of each list. */
  private readonly lists = new Rows(3 + 4 * LIST_RUNS);
  private latest: Int32Array = new Int32Array(0);
  private shown: Int32Array = new Int32Array(0);
  private applied = 0;

  constructor(
    readonly pool: PoolName,
    /** The lowest index. */
    readonly first: number,
  ) {}

  get paged(): boolean {
    return isPaged(this.pool);
  }

  get bytes(): number {
    return this.changes.values.byteLength + this.lists.values.byteLength + 2 * this.latest.byteLength;
  }

  hand(step: number, start: number, count: number, holder: number, content: Content): void {
    this.change(step, start, count, () => cellOf(holder, content));
  }

  /** A forward pass fills the pages that its request still holds. One that outlives them is ordered before their next use. */
  compute(step: number, start: number, count: number, request: number): void {
    this.change(step, start, count, (cell) =>
      holderOf(cell) === request ? cellOf(request, Content.filled) : cell,
    );
  }

  land(step: number, start: number, count: number, writer: number): void {
    this.change(step, start, count, (cell) =>
      cellOf(holderOf(cell), holderOf(cell) === writer ? Content.filled : Content.foreign),
    );
  }

  /** A later note for the same step replaces an earlier one. */
  noteLists(step: number, { size, free, released, freeRuns, releasedRuns }: FreeLists): void {
    const { lists } = this;
    this.size = size;
    if (lists.length > 0 && lists.get(lists.length - 1, 0) === step) lists.length--;
    const at = lists.add();
    lists.values.fill(0, at, at + lists.width);
    lists.values.set([step, free, released, ...freeRuns], at);
    lists.values.set(releasedRuns, at + 3 + 2 * LIST_RUNS);
  }

  listsAt(step: number): FreeLists {
    const { lists, size } = this;
    const row = lastAtMost(lists.length, (i) => lists.get(i, 0), step);
    const start = Math.max(0, row) * lists.width;
    const [, free = size, released = 0, ...runs] = lists.values.subarray(start, start + lists.width);
    const used = (pairs: number[]): number[] => {
      const span = new Span();
      for (let i = 0; i < pairs.length; i += 2) span.push(pairs[i], pairs[i + 1]);
      return span.runs;
    };
    const releasedRuns = used(runs.splice(2 * LIST_RUNS));
    return { size, free, released, freeRuns: used(runs), releasedRuns };
  }

  /** Valid until the next call. Cells past its end have never been held. */
  cellsAt(step: number): Int32Array {
    const { changes } = this;
    const shown = (this.shown = withRoom(this.shown, this.latest.length));
    for (; this.applied < changes.length && changes.get(this.applied, 0) <= step; this.applied++)
      shown[changes.get(this.applied, 1)] = changes.get(this.applied, 3);
    for (; this.applied > 0 && changes.get(this.applied - 1, 0) > step; this.applied--)
      shown[changes.get(this.applied - 1, 1)] = changes.get(this.applied - 1, 2);
    return shown;
  }

  private change(step: number, start: number, count: number, next: (cell: number) => number): void {
    const from = Math.max(0, start - this.first);
    const to = start - this.first + count;
    if (to > this.reach) this.reach = to;
    while (this.paged && (this.reach > MOST_CELLS * this.stride || this.changes.length > MOST_CHANGES))
      this.coarsen();
    const { stride, changes } = this;
    for (let cell = Math.ceil(from / stride); cell * stride < to; cell++) {
      const latest = (this.latest = withRoom(this.latest, cell + 1));
      const value = next(latest[cell]);
      if (value === latest[cell]) continue;
      const at = changes.add();
      changes.values[at] = step;
      changes.values[at + 1] = cell;
      changes.values[at + 2] = latest[cell];
      changes.values[at + 3] = latest[cell] = value;
    }
  }

  /** Forgets every other cell. */
  private coarsen(): void {
    const old = this.changes;
    this.changes = new Rows(old.width);
    for (let row = 0; row < old.length; row++) {
      if (old.get(row, 1) % 2 === 1) continue;
      const at = this.changes.add();
      for (let column = 0; column < old.width; column++)
        this.changes.values[at + column] = old.get(row, column);
      this.changes.values[at + 1] /= 2;
    }
    this.stride *= 2;
    this.latest = this.latest.filter((_, cell) => cell % 2 === 0);
    this.shown = new Int32Array(0);
    this.applied = 0;
  }
}
