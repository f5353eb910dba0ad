/** The record less its undefined values, which a scenario file cannot have. */
export function compact<T extends object>(record: T): { [K in keyof T]: Exclude<T[K], undefined> } {
  const result: Partial<T> = {};
  for (const key in record) if (record[key] !== undefined) result[key] = record[key];
  return result as { [K in keyof T]: Exclude<T[K], undefined> };
}

/** The index of the last of `length` ascending keys that is at most `key`, or -1. */
export function lastAtMost(length: number, keyAt: (index: number) => number, key: number): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (keyAt(middle) <= key) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
