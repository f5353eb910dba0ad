const FIRST_SIZE = 16;

/** An integer for every page of a pool. It grows as pages are reached, since most runs touch few of them. */
export class PageTable {
  /** Pages past the end hold `blank`. */
  values: Int32Array;

  constructor(private readonly blank: number) {
    this.values = new Int32Array(FIRST_SIZE).fill(blank);
  }

  at(page: number): number {
    return page < this.values.length ? this.values[page] : this.blank;
  }

  /** The first page after `page` with another value, or `end`. */
  sameUntil(page: number, end: number): number {
    const values = this.upTo(end);
    const value = values[page];
    while (page < end && values[page] === value) page++;
    return page;
  }

  /** The values, with room for every page below `end`. */
  upTo(end: number): Int32Array {
    const { values } = this;
    if (end <= values.length) return values;
    this.values = new Int32Array(Math.max(end, 4 * values.length));
    this.values.set(values);
    return this.values.fill(this.blank, values.length);
  }
}
