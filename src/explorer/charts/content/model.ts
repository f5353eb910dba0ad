import type { Outcome } from "../../../checks/invariant.js";
import type { Role } from "../../../events/facts.js";
import type { Verdict } from "../../../hunt/verdict.js";
import type { Paragraph } from "../../../report/paragraphs.js";
import type { Payload } from "../../payload.js";

/** A colour of the stylesheet. */
export type Tone = Role | "accent" | "muted" | "bad" | `series-${number}`;

export interface Axis {
  label: string;
  unit?: string;
  log?: boolean;
  /** For values that are not numbers. A point's coordinate is then an index. */
  names?: string[];
  /** Where a linear axis starts, if not at 0. */
  from?: number;
}

export interface Point {
  x: number;
  y: number;
  /** Where a bin ends. */
  x2?: number;
  /** Half the width of y's 95% interval. */
  half?: number;
  /** Written beside the point. */
  tag?: string;
  /** What it stands for, in the read-out and the table. */
  name?: string;
  /** Why its figure is not to be relied on. It is drawn as a cross. */
  flaw?: string;
}

export interface Series {
  name: string;
  tone: Tone;
  points: Point[];
}

export interface Chart {
  type: "chart";
  title: string;
  note?: string;
  mark: "line" | "marked-line" | "steps" | "dots" | "bins";
  x: Axis;
  y: Axis;
  series: Series[];
  rules?: { axis: "x" | "y"; at: number; label: string; isLimit?: boolean }[];
}

/** A table whose rows have bars. `from` and `size` are shares of the full width. */
export interface Bars {
  type: "bars";
  title: string;
  note?: string;
  rows: { label: string; text: string; from?: number; size: number; tone: Tone }[];
}

export interface Table {
  type: "table";
  headings: string[];
  rows: string[][];
  notes: Paragraph[];
}

export interface Findings {
  type: "findings";
  items: {
    subject: number;
    outcome: Outcome;
    title: string;
    brief: string;
    details: Paragraph[];
    open: boolean;
  }[];
}

export interface Releases {
  type: "releases";
  current: string;
  rows: { defect: string; text: string; present: boolean[] }[];
}

/** A sweep's figures, from which the page draws whichever curves the reader chooses. */
export interface Curves {
  type: "curves";
  keys: Axis[];
  figures: (Axis & { limit?: number })[];
  /** Pairs of figures to draw against each other. */
  tradeOffs: { x: number; y: number }[];
  /** `at` has a coordinate for each key; `values` and `halves` have one for each figure. */
  rows: { at: number[]; values: number[]; halves?: number[]; flaw?: string }[];
}

export type Block =
  | Chart
  | Bars
  | Table
  | Findings
  | Releases
  | Curves
  | { type: "prose"; paragraphs: Paragraph[] }
  | { type: "code"; note: string; text: string };

export interface Section {
  title: string;
  blocks: Block[];
}

export interface Tile {
  label: string;
  value: string;
  unit?: string;
  note?: string;
}

/** A command's result, reduced to what is drawn. Its size does not grow with the number of requests. */
export interface Report extends Payload {
  kind: "report";
  command: string;
  verdict: Verdict;
  /** The verdict in a word or two, for a command that has none of its own. */
  badge?: string;
  /** The first paragraph is the headline. */
  answer: Paragraph[];
  tiles: Tile[];
  basis: Paragraph[];
  sections: Section[];
}

/** Enough digits to draw and to read, and no more to embed. */
export function rounded(value: number): number {
  return Number(value.toPrecision(5));
}

/** Nothing, if no block is left. */
export function section(title: string, ...candidates: (Block | false | undefined)[]): Section[] {
  const blocks = candidates.filter(
    (block): block is Block => !!block && (block.type !== "prose" || block.paragraphs.length > 0),
  );
  return blocks.length > 0 ? [{ title, blocks }] : [];
}
