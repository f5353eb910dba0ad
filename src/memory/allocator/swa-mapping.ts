import { Span } from "../span.js";

const BLOCK_BITS = 6;
const BLOCK_SLOTS = 1 << BLOCK_BITS;
const OFFSET_MASK = BLOCK_SLOTS - 1;

/** The SWA slots of a block of full slots: the first of a consecutive run, 0 for none, or a list. */
type Block = number | number[];

function slotOf(block: Block, offset: number): number {
  return typeof block === "number" ? block && block + offset : block[offset];
}

/** `full_to_swa_index_mapping`: the SWA slot of each full slot, or 0 for none. */
export class SwaMapping {
  /** Long prompts map whole blocks at once. Only the blocks reached so far are here. */
  private blocks: Block[] = [];

  /** Slot -1, the end of an empty sequence, maps to itself. */
  get(fullSlot: number): number {
    return fullSlot < 0 ? -1 : slotOf(this.blockAt(fullSlot >> BLOCK_BITS), fullSlot & OFFSET_MASK);
  }

  setOne(fullSlot: number, swaSlot: number): void {
    this.listed(fullSlot >> BLOCK_BITS)[fullSlot & OFFSET_MASK] = swaSlot;
  }

  /** Pairs two spans of equal length, position by position. */
  set({ runs: full }: Span, { runs: swa }: Span): void {
    let next = 0;
    let swaSlot = 0;
    let swaEnd = 0;
    for (let i = 0; i < full.length; i += 2) {
      const end = full[i] + full[i + 1];
      for (let slot = full[i]; slot < end;) {
        if (swaSlot === swaEnd) {
          swaSlot = swa[next++];
          swaEnd = swaSlot + swa[next++];
        }
        // A run that starts at 0 is a slot with no mapping, followed by real ones.
        const count = swaSlot === 0 ? 1 : Math.min(end - slot, swaEnd - swaSlot);
        this.write(slot, slot + count, swaSlot);
        slot += count;
        swaSlot += count;
      }
    }
  }

  unset({ runs }: Span): void {
    for (let i = 0; i < runs.length; i += 2) this.write(runs[i], runs[i] + runs[i + 1], 0);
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
    this.blocks = [];
  }

  /** Maps consecutive slots to those from `first` on, or to none if it is 0. */
  private write(start: number, end: number, first: number): void {
    for (let slot = start; slot < end;) {
      const index = slot >> BLOCK_BITS;
      const stop = Math.min(end, (index + 1) << BLOCK_BITS);
      if (stop - slot === BLOCK_SLOTS) this.store(index, slotOf(first, slot - start));
      else if (first !== 0 || this.blockAt(index) !== 0) {
        const list = this.listed(index);
        for (; slot < stop; slot++) list[slot & OFFSET_MASK] = slotOf(first, slot - start);
      }
      slot = stop;
    }
  }

  private read({ runs }: Span, withZeros: boolean): Span {
    const swaSlots = new Span();
    for (let i = 0; i < runs.length; i += 2) {
      const end = runs[i] + runs[i + 1];
      for (let slot = runs[i]; slot < end;) {
        const block = this.blockAt(slot >> BLOCK_BITS);
        const offset = slot & OFFSET_MASK;
        const first = this.get(slot);
        const wanted = first > 0 || withZeros;
        const isRun = typeof block === "number" && (first > 0 || !wanted);
        const count = isRun ? Math.min(end - slot, BLOCK_SLOTS - offset) : 1;
        if (wanted) swaSlots.push(first, count);
        slot += count;
      }
    }
    return swaSlots;
  }

  private blockAt(index: number): Block {
    return index >= 0 && index < this.blocks.length ? this.blocks[index] : 0;
  }

  private store(index: number, block: Block): void {
    while (this.blocks.length < index) this.blocks.push(0);
    this.blocks[index] = block;
  }

  private listed(index: number): number[] {
    const block = this.blockAt(index);
    if (typeof block !== "number") return block;
    const list: number[] = [];
    for (let offset = 0; offset < BLOCK_SLOTS; offset++) list.push(slotOf(block, offset));
    this.store(index, list);
    return list;
  }
}
