import type { WriteKind } from "../events/facts.js";

/** The notification attached to a NIXL write. `sender` is all that tells prefill ranks apart. */
export interface Notice {
  readonly kind: WriteKind;
  readonly chunkId: number;
  readonly isLast: boolean;
  readonly sender: number;
}

interface SenderProgress {
  readonly chunks: Set<number>;
  expectedChunks: number | undefined;
  state: boolean;
}

/** SGLang's `TransferStatus`: what a decode rank has been notified of for one room. */
export class TransferProgress {
  expectsState = false;
  failed = false;
  private aux = false;
  private readonly senders = new Map<number, SenderProgress>();

  record({ kind, chunkId, isLast, sender }: Notice): void {
    if (kind === "aux") {
      this.aux = true;
      return;
    }
    let progress = this.senders.get(sender);
    if (!progress) {
      progress = { chunks: new Set(), expectedChunks: undefined, state: false };
      this.senders.set(sender, progress);
    }
    if (kind === "state") {
      progress.state = true;
      return;
    }
    progress.chunks.add(chunkId);
    if (isLast) progress.expectedChunks = chunkId + 1;
  }

  isDone(expectedSenders: number): boolean {
    if (this.failed) return true;
    if (!this.aux) return false;
    let finished = 0;
    let states = 0;
    for (const { chunks, expectedChunks, state } of this.senders.values()) {
      if (state) states++;
      if (expectedChunks === undefined) continue;
      if (chunks.size !== expectedChunks) return false;
      finished++;
    }
    return finished >= expectedSenders && (!this.expectsState || states >= expectedSenders);
  }
}
