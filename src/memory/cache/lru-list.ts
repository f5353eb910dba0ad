import { assert } from "../../kernel/errors.js";
import type { TreeNode } from "./tree-node.js";

/** A node's place in one list, and the locks on what that list accounts for. */
export class LruEntry {
  older: LruEntry | undefined = undefined;
  newer: LruEntry | undefined = undefined;
  listed = false;
  locks = 0;

  constructor(readonly node: TreeNode) {}
}

/** Tree nodes in order of last use, with the totals that are locked and unlocked. */
export class LruList {
  evictableSize = 0;
  protectedSize = 0;
  private oldest: LruEntry | undefined = undefined;
  private newest: LruEntry | undefined = undefined;

  /** `unit` is what a node counts for: each of its tokens, or one state slot. */
  constructor(private readonly unit: "token" | "node") {}

  /** Lists the entry as the most recently used. */
  add(entry: LruEntry): void {
    entry.listed = true;
    this.link(entry, undefined);
    this.count(entry, 1);
  }

  remove(entry: LruEntry): void {
    entry.listed = false;
    this.unlink(entry);
    this.count(entry, -1);
  }

  /** Makes a listed entry the most recent, or the next most recent after `newer`. */
  touch(entry: LruEntry, newer?: LruEntry): void {
    this.unlink(entry);
    this.link(entry, newer);
  }

  lock(entry: LruEntry): void {
    assert(entry.listed, "locked a node that holds nothing to lock");
    this.count(entry, -1);
    entry.locks++;
    this.count(entry, 1);
  }

  unlock(entry: LruEntry): void {
    assert(entry.locks > 0, "unlocked a node that was not locked");
    this.count(entry, -1);
    entry.locks--;
    this.count(entry, 1);
  }

  /** The least recently used unlocked node, among those newer than `after` if given. */
  nextUnlocked(after?: LruEntry): TreeNode | undefined {
    let entry = after ? after.newer : this.oldest;
    while (entry && entry.locks > 0) entry = entry.newer;
    return entry?.node;
  }

  /** As `nextUnlocked`, for leaves. */
  nextUnlockedLeaf(after?: LruEntry): TreeNode | undefined {
    let entry = after ? after.newer : this.oldest;
    while (entry && (entry.locks > 0 || !entry.node.isLeaf)) entry = entry.newer;
    return entry?.node;
  }

  private count(entry: LruEntry, sign: 1 | -1): void {
    const size = this.unit === "token" ? entry.node.length : 1;
    if (entry.locks > 0) this.protectedSize += sign * size;
    else this.evictableSize += sign * size;
  }

  private link(entry: LruEntry, newer: LruEntry | undefined): void {
    const older = newer ? newer.older : this.newest;
    entry.older = older;
    entry.newer = newer;
    if (older) older.newer = entry;
    else this.oldest = entry;
    if (newer) newer.older = entry;
    else this.newest = entry;
  }

  private unlink(entry: LruEntry): void {
    const { older, newer } = entry;
    if (older) older.newer = newer;
    else this.oldest = newer;
    if (newer) newer.older = older;
    else this.newest = older;
    entry.older = entry.newer = undefined;
  }
}
