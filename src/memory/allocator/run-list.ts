import { Span } from "../span.js";

const INITIAL_CAPACITY = 16;

/** A list of pages as (first, count) runs. It grows at either end and is taken from the front. */
export class RunList {
  /** Flat pairs, from `head` up to `tail`. */
  buffer: Int32Array = new Int32Array(INITIAL_CAPACITY);
  head = 0;
  tail = 0;
  /** Pages, not runs. */
  length = 0;

  /** The first page. The list must not be empty. */
  get front(): number {
    return this.buffer[this.head];
  }

  /** Removes up to `limit` consecutive pages, starting with `front`, and says how many. */
  takeRun(limit: number): number {
    const { buffer, head } = this;
    const count = buffer[head + 1];
    if (count <= limit) {
      this.head += 2;
      this.length -= count;
      return count;
    }
    buffer[head] += limit;
    buffer[head + 1] = count - limit;
    this.length -= limit;
    return limit;
  }

  push(first: number, count: number): void {
    if (this.tail + 2 > this.buffer.length) this.makeRoom(0, 2);
    this.buffer[this.tail++] = first;
    this.buffer[this.tail++] = count;
    this.length += count;
  }

  append({ runs, length }: Span): void {
    if (this.tail + runs.length > this.buffer.length) this.makeRoom(0, runs.length);
    this.write(runs, this.tail);
    this.tail += runs.length;
    this.length += length;
  }

  prepend({ runs, length }: Span): void {
    if (this.head < runs.length) this.makeRoom(runs.length + this.tail - this.head, 0);
    this.head -= runs.length;
    this.write(runs, this.head);
    this.length += length;
  }

  clear(): void {
    // Starting from the middle leaves room at both ends.
    this.head = this.tail = this.buffer.length >> 1;
    this.length = 0;
  }

  toSpan(): Span {
    const span = new Span();
    for (let i = this.head; i < this.tail; i += 2) span.push(this.buffer[i], this.buffer[i + 1]);
    return span;
  }

  private write(runs: readonly number[], offset: number): void {
    const { buffer } = this;
    for (let i = 0; i < runs.length; i++) buffer[offset + i] = runs[i];
  }

  private makeRoom(before: number, after: number): void {
    const used = this.tail - this.head;
    const wanted = 2 * (before + used + after);
    if (wanted > this.buffer.length) {
      const larger = new Int32Array(wanted);
      larger.set(this.buffer.subarray(this.head, this.tail), before);
      this.buffer = larger;
    } else {
      this.buffer.copyWithin(before, this.head, this.tail);
    }
    this.head = before;
    this.tail = before + used;
  }
}
