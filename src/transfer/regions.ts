export interface Region {
  readonly address: number;
  readonly length: number;
}

/** The memory that one device has registered with a transfer library. */
export class RegionTable<R extends Region = Region> {
  private readonly sorted: readonly R[];

  constructor(regions: readonly R[]) {
    this.sorted = regions.toSorted((a, b) => a.address - b.address || a.length - b.length);
  }

  /** The one region that holds the whole range. Any region will do, but two that touch will not. */
  find(address: number, length: number): R | undefined {
    const { sorted } = this;
    let low = 0;
    let high = sorted.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (sorted[middle].address <= address) low = middle + 1;
      else high = middle;
    }
    const region = low > 0 ? sorted[low - 1] : undefined;
    return region && address + length <= region.address + region.length ? region : undefined;
  }
}
