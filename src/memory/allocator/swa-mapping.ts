import { Span } from "../span.js";

/** `full_to_swa_index_mapping`: the SWA slot of each full slot, or 0 for none. */
export class SwaMapping {
  /** Covers only the slots mapped so far, as a short run touches little of a large pool. */
  private table: Int32Array = new Int32Array(0);

  /** Slot -1, the end of an empty sequence, maps to itself. */
  get(fullSlot: number): number {
    if (fullSlot < 0) return -1;
    return fullSlot < this.table.length ? this.table[fullSlot] : 0;
  }

  setOne(fullSlot: number, swaSlot: number): void {
    this.covering(fullSlot + 1)[fullSlot] = swaSlot;
  }

  /** Pairs two spans of equal length, position by position. */
  set({ runs: full }: Span, { runs: swa }: Span): void {
    let next = 0;
    let swaSlot = 0;
    let swaEnd = 0;
    for (let i = 0; i < full.length; i += 2) {
      const end = full[i] + full[i + 1];
      const table = this.covering(end);
      for (let slot = full[i]; slot < end; slot++) {
        if (swaSlot === swaEnd) {
          swaSlot = swa[next++];
          swaEnd = swaSlot + swa[next++];
        }
        table[slot] = swaSlot++;
      }
    }
  }

  unset({ runs }: Span): void {
    for (let i = 0; i < runs.length; i += 2) {
      const end = Math.min(runs[i] + runs[i + 1], this.table.length);
      for (let slot = runs[i]; slot < end; slot++) this.table[slot] = 0;
    }
  }

  /** One entry per full slot, zeros included. */
  translate(fullSlots: Span): Span {
    return this.read(fullSlots, true);
  }

  /** The SWA slots that these full slots still have. */
  mapped(fullSlots: Span): Span {
    return this.read(fullSlots, false);
  }

  clear(): void {
    this.table.fill(0);
  }

  private read({ runs }: Span, withZeros: boolean): Span {
    const swaSlots = new Span();
    for (let i = 0; i < runs.length; i += 2) {
      const end = runs[i] + runs[i + 1];
      for (let slot = runs[i]; slot < end;) {
        const first = this.get(slot);
        let count = 1;
        while (first > 0 && slot + count < end && this.get(slot + count) === first + count) count++;
        if (first > 0 || withZeros) swaSlots.push(first, count);
        slot += count;
      }
    }
    return swaSlots;
  }

  private covering(slots: number): Int32Array {
    if (slots > this.table.length) {
      const larger = new Int32Array(Math.max(2 * slots, 256));
      larger.set(this.table);
      this.table = larger;
    }
    return this.table;
  }
}
