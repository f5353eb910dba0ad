/** `values`, or a longer copy of it if it has fewer than `length` entries. */
export function withRoom(values: Int32Array, length: number): Int32Array {
  if (length <= values.length) return values;
  const longer = new Int32Array(Math.max(length, 2 * values.length));
  longer.set(values);
  return longer;
}

/** A growing table of integers, at a tenth of the memory that an object a row would take. */
export class Rows {
  length = 0;
  values: Int32Array = new Int32Array(0);

  constructor(readonly width: number) {}

  /** Returns where the new row starts in `values`. */
  add(): number {
    this.values = withRoom(this.values, ++this.length * this.width);
    return (this.length - 1) * this.width;
  }

  get(row: number, column: number): number {
    return this.values[row * this.width + column];
  }
}
