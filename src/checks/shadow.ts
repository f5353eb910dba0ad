import { type EventOf, NO_REQUEST, type Observer } from "../events/events.js";
import type { BufferFamily, Copy, DataPool, Place } from "../events/facts.js";
import { isPaged } from "../kernel/pages.js";
import type { Prompt } from "../kernel/prompt.js";
import { findFlaw, type Flaw, Patch, sortRuns } from "./coverage.js";
import { misplacement, type Rectangle, rectanglesOf } from "./geometry.js";
import type { Ledger } from "./ledger.js";
import { FREE, type Ownership } from "./ownership.js";
import { PageTable } from "./page-table.js";

/** Only forward passes write prefill's memory, so one record per pool serves every layer and rank. */
interface Computed {
  /** By page: the request whose forward pass wrote it. */
  readonly writers: PageTable;
  /** The position in each page's first row, less that row's index. It is the same all along a run. */
  readonly shifts: PageTable;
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

function wholeRows(
  family: BufferFamily,
  prompt: Prompt | undefined,
  row: number,
  rows: number,
  position: number,
): Patch {
  return new Patch(row, rows, family.firstLayer, family.layers, 0, family.rowBytes, prompt, position, false);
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
  /** What each request's forward passes were given, which is not always what the client sent. */
  private readonly prompts = new Map<number, Prompt>();
  /** By request, then by TP rank and family. */
  private readonly patches = new Map<number, Patch[][]>();
  /** By handle: what a metadata slot held when it was copied into a message. */
  private readonly copied = new Map<number, { writer: number; shift: number }>();
  /** Without a draft model on prefill, a prompt has no draft KV for decode to read. */
  private prefillDrafts = false;

  constructor(
    private readonly ledger: Ledger,
    private readonly ownership: Ownership,
  ) {}

  readonly observer: Observer = {
    computed: (event) => {
      if (event.at.side === "prefill") this.compute(event);
      else if (event.at.side === "decode") this.overwrite(event);
    },
    started: ({ at, facts }) => {
      this.prefillDrafts ||= at.side === "prefill" && facts.families.some(({ draft }) => draft);
    },
    "write-posted": ({ at, handle, copiedSlot: slot }) => {
      if (slot === undefined) return;
      const { writers, shifts } = this.computedOf(at, "metadata");
      this.copied.set(handle, { writer: writers.at(slot), shift: shifts.at(slot) });
    },
    "write-landed": (event) => this.land(event),
    restored: (event) => this.restore(event),
    read: (event) => this.read(event),
    returned: ({ at, pool, request }) => {
      if (pool === "request" && at.side === "decode") this.patches.delete(request);
    },
  };

  private computedOf(at: Place, pool: DataPool): Computed {
    return ((this.computed[at.id] ??= {})[pool] ??= {
      writers: new PageTable(NO_REQUEST),
      shifts: new PageTable(0),
    });
  }

  private patchesOf(request: number, at: Place, tpRank: number, family: BufferFamily): Patch[] {
    let lists = this.patches.get(request);
    if (!lists) this.patches.set(request, (lists = []));
    return (lists[tpRank * this.ledger.factsOf(at).families.length + family.index] ??= []);
  }

  private compute({ at, request, prompt, rows }: EventOf<"computed">): void {
    this.prompts.set(request, prompt);
    const { pageSize } = this.ledger.factsOf(at);
    for (const { pool, runs, position: first } of rows) {
      const { writers, shifts } = this.computedOf(at, pool);
      const size = isPaged(pool) ? pageSize : 1;
      for (let i = 0, position = first; i < runs.length; position += runs[i + 1], i += 2) {
        const end = Math.ceil((runs[i] + runs[i + 1]) / size);
        const page = Math.floor(runs[i] / size);
        writers.fill(request, page, end);
        shifts.fill(position - runs[i], page, end);
      }
    }
  }

  /** A decode step writes to the rows that it was launched with, whoever holds them by the time it ends. */
  private overwrite({ at, prompt, rows }: EventOf<"computed">): void {
    const { tpSize, families } = this.ledger.factsOf(at);
    for (const written of rows) {
      const { owners } = this.ownership.of(at, written.pool);
      for (const family of families.filter(({ pool }) => pool === written.pool)) {
        for (const [first, end, position] of sortRuns(written)) {
          for (let row = first; row < end; row++) {
            const owner = owners.at(Math.floor(row / family.rowsPerItem));
            for (let tpRank = 0; owner !== FREE && tpRank < tpSize; tpRank++)
              this.patchesOf(owner, at, tpRank, family).push(
                wholeRows(family, prompt, row, 1, position + row - first),
              );
          }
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
    this.copied.delete(event.handle);
  }

  /** Leaves a patch for each stretch of the rectangle that has one source and one holder. */
  private paint(event: EventOf<"write-landed">, copy: Copy, rectangle: Rectangle, misplaced: boolean): void {
    const { src, dst } = copy;
    const { srcRow, dstRow, rows } = rectangle;
    const { writers, shifts } = this.computedOf(event.at, src.pool);
    const copied = this.copied.get(event.handle);
    const { owners } = this.ownership.of(event.to, dst.pool);
    const { dstLayer: layer, layers } = copy;
    const { dstColumn: column, bytes } = rectangle;
    const srcEndPage = Math.ceil((srcRow + rows) / src.rowsPerItem);
    const dstEndPage = Math.ceil((dstRow + rows) / dst.rowsPerItem);
    for (let done = 0; done < rows;) {
      const srcPage = Math.floor((srcRow + done) / src.rowsPerItem);
      const dstPage = Math.floor((dstRow + done) / dst.rowsPerItem);
      const sameSource = shifts.sameUntil(srcPage, writers.sameUntil(srcPage, srcEndPage));
      const sameOwner = owners.sameUntil(dstPage, dstEndPage);
      const end = Math.min(rows, sameSource * src.rowsPerItem - srcRow, sameOwner * dst.rowsPerItem - dstRow);
      const owner = owners.at(dstPage);
      if (owner !== event.request) this.stray ??= { family: dst, page: dstPage, owner };
      if (owner !== FREE) {
        const prompt = this.prompts.get(copied?.writer ?? writers.at(srcPage));
        const position = (copied?.shift ?? shifts.at(srcPage)) + srcRow + done;
        const patch = new Patch(
          dstRow + done,
          end - done,
          layer,
          layers,
          column,
          bytes,
          prompt,
          position,
          misplaced,
        );
        this.patchesOf(owner, event.to, event.toTpRank, dst).push(patch);
      }
      done = end;
    }
  }

  /** What was saved had been checked when the request first ran. */
  private restore({ request, at, families, rows }: EventOf<"restored">): void {
    const prompt = this.ledger.requests.get(request)?.prompt;
    for (let tpRank = 0; tpRank < this.ledger.factsOf(at).tpSize; tpRank++) {
      for (const family of families) {
        const restored = rows.find(({ pool }) => pool === family.pool);
        for (const [row, end, position] of restored ? sortRuns(restored) : []) {
          this.patchesOf(request, at, tpRank, family).push(
            wholeRows(family, prompt, row, end - row, position),
          );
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
      let to = wanted.position;
      for (const run of runs) to += run[1] - run[0];
      if (!prompt || runs.length === 0) continue;
      const read = { runs, from: wanted.position, to, prompt };
      for (const family of families) {
        if (family.draft && !this.prefillDrafts) continue;
        for (let tpRank = 0; family.pool === wanted.pool && tpRank < tpSize; tpRank++) {
          const flaw = findFlaw(this.patchesOf(request, at, tpRank, family), family, read);
          if (flaw) this.badReads.push({ ...flaw, family, tpRank });
        }
      }
    }
  }
}
