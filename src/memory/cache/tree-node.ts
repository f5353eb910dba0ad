import type { Prompt } from "../../kernel/prompt.js";
import { NO_SLOT } from "../kv-holder.js";
import type { Span } from "../span.js";
import { LruEntry } from "./lru-list.js";

/** What tells siblings apart: their first page of tokens. */
export type ChildKey = number | string;

/** The tokens of `prompt` from `start` up to `end`. Every prompt that reaches the node agrees on them. */
export class TreeNode {
  parent: TreeNode = this;
  key: ChildKey = 0;
  children: Map<ChildKey, TreeNode> | undefined = undefined;
  /** Its standing among the nodes that hold full-attention slots, which is all of them. */
  readonly full: LruEntry = new LruEntry(this);
  /** Its standing among those that also hold SWA slots or a Mamba state. Unlisted, it is a tombstone. */
  readonly state: LruEntry = new LruEntry(this);
  mambaSlot: number = NO_SLOT;
  /** `swa_uuid`: set once a window lock has ended here. */
  swaLockMark = 0;

  constructor(
    readonly prompt: Prompt,
    public start: number,
    readonly end: number,
    public slots: Span,
  ) {}

  get length(): number {
    return this.end - this.start;
  }

  get isLeaf(): boolean {
    return this.children === undefined || this.children.size === 0;
  }

  adopt(child: TreeNode, key: ChildKey): void {
    child.parent = this;
    child.key = key;
    (this.children ??= new Map()).set(key, child);
  }
}

/** The page at `position`: its token if it has only one kind, else its runs spelled out. */
export function childKey({ runs }: Prompt, position: number, pageSize: number): ChildKey {
  let i = 0;
  let runEnd = runs[1];
  while (runEnd <= position) {
    i += 2;
    runEnd += runs[i + 1];
  }
  const pageEnd = position + pageSize;
  if (runEnd >= pageEnd) return runs[i];
  let key = "";
  for (; runEnd < pageEnd; i += 2, runEnd += runs[i + 1]) key += `${runs[i]}<${runEnd} `;
  return key + runs[i];
}
