import type { EventOf, Observer } from "../events/events.js";
import type { BufferFamily, Copy, DataPool, Place } from "../events/facts.js";
import type { Prompt } from "../kernel/prompt.js";
import { findFlaw, type Flaw, type Patch, sortRuns } from "./coverage.js";
import { misplacement, type Rectangle, rectanglesOf } from "./geometry.js";
import type { Ledger } from "./ledger.js";
import { FREE, type Ownership } from "./ownership.js";

/** Only forward passes write prefill's memory, so one record per pool serves every layer and rank. */
interface Computed {
  /** By page. */
  readonly prompts: (Prompt | undefined)[];
  /** The position in each page's first row. */
  readonly positions: number[];
}

export interface Stray {
  readonly family: BufferFamily;
  readonly page: number;
  readonly owner: number;
}

export interface BadRead extends Flaw {
  readonly family: BufferFamily;
  readonly tpRank: number;
}

/**
 * Whose data each buffer holds. A write copies the source's tags when it lands. On decode they are
 * kept under the request that holds the page, since what an earlier holder left counts as unwritten.
 */
export class ShadowMemory {
  /** What was wrong with the latest `write-landed` event. */
  stray: Stray | undefined;
  misplaced: string | undefined;
  /** What was wrong with the latest `read` event. */
  badReads: BadRead[] = [];
  private readonly computed: Partial<Record<DataPool, Computed>>[] = [];
  /** By request, then by TP rank and family. */
  private readonly patches = new Map<number, Patch[][]>();

  constructor(
    private readonly ledger: Ledger,
    private readonly ownership: Ownership,
  ) {}

  readonly observer: Observer = {
    computed: (event) => this.compute(event),
    "write-landed": (event) => this.land(event),
    restored: (event) => this.restore(event),
    read: (event) => this.read(event),
    returned: ({ at, pool, request }) => {
      if (pool === "request" && at.side === "decode") this.patches.delete(request);
    },
  };

  private computedOf(at: Place, pool: DataPool): Computed {
    return ((this.computed[at.id] ??= {})[pool] ??= { prompts: [], positions: [] });
  }

  private patchesOf(request: number, at: Place, tpRank: number, family: BufferFamily): Patch[] {
    let lists = this.patches.get(request);
    if (!lists) this.patches.set(request, (lists = []));
    return (lists[tpRank * this.ledger.factsOf(at).families.length + family.index] ??= []);
  }

  private compute({ at, prompt, rows }: EventOf<"computed">): void {
    const { pageSize } = this.ledger.factsOf(at);
    for (const { pool, runs, position: first } of rows) {
      const { prompts, positions } = this.computedOf(at, pool);
      const size = pool === "full" || pool === "swa" ? pageSize : 1;
      for (let i = 0, position = first; i < runs.length; position += runs[i + 1], i += 2) {
        const end = Math.ceil((runs[i] + runs[i + 1]) / size);
        while (prompts.length < end) {
          prompts.push(undefined);
          positions.push(0);
        }
        for (let page = Math.floor(runs[i] / size); page < end; page++) {
          prompts[page] = prompt;
          positions[page] = position + page * size - runs[i];
        }
      }
    }
  }

  private land(event: EventOf<"write-landed">): void {
    this.stray = this.misplaced = undefined;
    const from = { tpRank: event.tpRank, tpSize: this.ledger.factsOf(event.at).tpSize };
    const to = { tpRank: event.toTpRank, tpSize: this.ledger.factsOf(event.to).tpSize };
    for (const copy of event.copies) {
      for (const rectangle of rectanglesOf(copy)) {
        const wrong = misplacement(copy, rectangle, from, to);
        this.misplaced ??= wrong;
        this.paint(event, copy, rectangle, wrong !== undefined);
      }
    }
  }

  /** Leaves a patch for each stretch of the rectangle that has one source and one holder. */
  private paint(event: EventOf<"write-landed">, copy: Copy, rectangle: Rectangle, misplaced: boolean): void {
    const { src, dst } = copy;
    const { srcRow, dstRow, rows } = rectangle;
    const { prompts, positions } = this.computedOf(event.at, src.pool);
    const { owners } = this.ownership.of(event.to, dst.pool);
    let start = 0;
    let owner = FREE;
    let prompt: Prompt | undefined;
    let position = 0;
    const flush = (end: number): void => {
      if (end === start) return;
      const page = Math.floor((dstRow + start) / dst.rowsPerItem);
      if (owner !== event.request) this.stray ??= { family: dst, page, owner };
      if (owner === FREE) return;
      const { dstLayer: layer, layers } = copy;
      const { dstColumn: column, bytes } = rectangle;
      const patch = {
        row: dstRow + start,
        rows: end - start,
        layer,
        layers,
        column,
        bytes,
        prompt,
        position,
        misplaced,
      };
      this.patchesOf(owner, event.to, event.toTpRank, dst).push(patch);
    };
    const srcSize = src.rowsPerItem;
    const dstSize = dst.rowsPerItem;
    let srcPage = Math.floor(srcRow / srcSize);
    let dstPage = Math.floor(dstRow / dstSize);
    for (let done = 0; done < rows;) {
      const known = srcPage < prompts.length;
      const nextPrompt = known ? prompts[srcPage] : undefined;
      const nextPosition = (known ? positions[srcPage] : 0) + srcRow + done - srcPage * srcSize;
      const nextOwner = dstPage < owners.length ? owners[dstPage] : FREE;
      if (
        nextOwner !== owner ||
        nextPrompt !== prompt ||
        (prompt && nextPosition !== position + done - start)
      ) {
        flush(done);
        start = done;
        owner = nextOwner;
        prompt = nextPrompt;
        position = nextPosition;
      }
      const srcEnd = (srcPage + 1) * srcSize - srcRow;
      const dstEnd = (dstPage + 1) * dstSize - dstRow;
      done = Math.min(srcEnd, dstEnd);
      if (done === srcEnd) srcPage++;
      if (done === dstEnd) dstPage++;
    }
    flush(rows);
  }

  /** What was saved had been checked when the request first ran. */
  private restore({ request, at, families, rows }: EventOf<"restored">): void {
    const prompt = this.ledger.requests.get(request)?.prompt;
    for (let tpRank = 0; tpRank < this.ledger.factsOf(at).tpSize; tpRank++) {
      for (const family of families) {
        const { firstLayer: layer, layers, rowBytes: bytes } = family;
        const restored = rows.find(({ pool }) => pool === family.pool);
        for (const [row, end, position] of restored ? sortRuns(restored) : []) {
          const patch = {
            row,
            rows: end - row,
            layer,
            layers,
            column: 0,
            bytes,
            prompt,
            position,
            misplaced: false,
          };
          this.patchesOf(request, at, tpRank, family).push(patch);
        }
      }
    }
  }

  private read({ request, at, rows }: EventOf<"read">): void {
    this.badReads = [];
    const prompt = this.ledger.requests.get(request)?.prompt;
    const { tpSize, families } = this.ledger.factsOf(at);
    for (const wanted of rows) {
      const runs = sortRuns(wanted);
      const to = runs.reduce((end, [first, last]) => end + last - first, wanted.position);
      if (!prompt || runs.length === 0) continue;
      const read = { runs, from: wanted.position, to, prompt };
      for (const family of families) {
        for (let tpRank = 0; family.pool === wanted.pool && tpRank < tpSize; tpRank++) {
          const flaw = findFlaw(this.patchesOf(request, at, tpRank, family), family, read);
          if (flaw) this.badReads.push({ ...flaw, family, tpRank });
        }
      }
    }
  }
}
