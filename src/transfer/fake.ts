import { type Failure, KVPoll } from "../events/facts.js";
import type { Receiver, Sender } from "./parties.js";

/** The transfer of warm-up and health probes. It succeeds as soon as it is used and moves nothing. */
export class FakeTransfer implements Sender, Receiver {
  readonly deadlineUs = Infinity;
  readonly drained = true;
  private failure: Failure | undefined;
  private used = false;

  poll(): KVPoll {
    if (this.failure) return KVPoll.Failed;
    return this.used ? KVPoll.Success : KVPoll.WaitingForInput;
  }

  send(): void {
    this.used = true;
  }

  sendMetadata(): void {
    this.used = true;
  }

  abort(failure: Failure): void {
    this.failure = failure;
  }

  markFailed(failure: Failure): void {
    this.abort(failure);
  }

  giveUp(): { reason: Failure | undefined; text: string } {
    return { reason: this.failure, text: this.failure?.message ?? "" };
  }

  roomInSlot(): undefined {
    return undefined;
  }

  // It has no tables, handles or peer to keep informed.
  init(): void {}
  forget(): void {}
  clearSlot(): void {}
  dispose(): void {}
}
