import { type Failure, KVPoll } from "../events/facts.js";
import { US_PER_S } from "../kernel/time.js";
import type { Span } from "../memory/span.js";
import type { Request } from "../network/request.js";
import { Cancellation } from "./cancellation.js";
import type { DecodeManager, DecodeRoom } from "./decode-manager.js";
import { exceptionText, failureOf, timeoutOf } from "./failures.js";
import { TransferProgress } from "./nixl-progress.js";
import type { Receiver } from "./parties.js";
import type { Target } from "./prefill-links.js";

const SEND_DEADLINE_US = US_PER_S;

/** One request's receiving end on one decode rank. */
export class KVReceiver implements Receiver {
  disposed = false;
  private readonly room: DecodeRoom;
  private concluded: KVPoll | undefined;
  private targets: readonly Target[] = [];
  private requiredDstInfoNum = 1;
  private announcedUs = Infinity;
  private cancellation: Cancellation | undefined;

  constructor(
    private readonly manager: DecodeManager,
    readonly request: Request,
    readonly host: string,
    private readonly onChange: () => void,
  ) {
    this.room = manager.rooms.open(request);
    this.room.receivers++;
    this.room.watch(onChange);
    manager.rooms.update(this.room, KVPoll.Bootstrapping);
  }

  get deadlineUs(): number {
    const { backend, behaviour, waitingTimeoutUs } = this.manager.context.config;
    const timed =
      this.concluded === undefined && (backend !== "nixl" || behaviour.transfer.nixlWaitingTimeout);
    return timed ? this.announcedUs + waitingTimeoutUs : Infinity;
  }

  get drained(): boolean {
    return this.cancellation?.settled ?? true;
  }

  init(prefillDpRank: number): void {
    const { manager, room, host, request } = this;
    const { tracer, config } = manager.context;
    const topology = manager.links.cached(host);
    if (!topology) {
      const message = `Prefill server with bootstrap_addr: ${host} is healthy before, but now it is down.`;
      return this.failSetup(message);
    }
    room.expected = topology.mapping.requiredResponseNum;
    this.requiredDstInfoNum = topology.mapping.requiredDstInfoNum;
    const targets = manager.links.connect(host, topology, prefillDpRank, request);
    if (targets) {
      this.targets = targets;
      if (tracer.detailed)
        tracer.emit("linked", request.id, { at: manager.endpoint.place, tpRank: manager.endpoint.tpRank });
    } else {
      this.failSetup(`Could not fetch bootstrap info for: prefill_dp_rank: ${prefillDpRank}`);
      if (config.behaviour.transfer.setupStopsOnFailure) return;
    }
    manager.rooms.update(room, KVPoll.WaitingForInput);
  }

  sendMetadata(pages: Span, auxIndex: number, state: Span | undefined): void {
    const { manager: from, request, requiredDstInfoNum } = this;
    const { transport, kernel, config } = from.context;
    this.announcedUs = kernel.nowUs;
    for (const { manager, isDummy } of this.targets) {
      if (!this.awaitSocket(transport.writableUs(from.endpoint, manager.endpoint))) return;
      const info = { from, pages: isDummy ? undefined : pages, state, auxIndex, requiredDstInfoNum };
      transport.send(from.endpoint, manager.endpoint, "metadata", request, () =>
        manager.onMetadata(request, info),
      );
    }
    if (config.backend === "nixl") {
      const expectsState = state !== undefined || !config.behaviour.transfer.nixlHandlesEmptyState;
      (this.room.progress ??= new TransferProgress()).expectsState = expectsState;
    }
  }

  poll(): KVPoll {
    if (this.concluded !== undefined) return this.concluded;
    const { manager, room } = this;
    const status = manager.rooms.check(room);
    if (status === KVPoll.Success || status === KVPoll.Failed) return (this.concluded = status);
    if (this.announcedUs === Infinity) return status;

    const { kernel, config, tracer } = manager.context;
    const late = kernel.nowUs >= this.deadlineUs;
    if (room.progress && (!late || config.behaviour.transfer.nixlDrainsBeforeDeadline)) {
      manager.drainNotices();
      const { progress, expected = 1 } = room;
      if (progress.isDone(expected)) {
        // The first receiver to see the notifications uses them up.
        if (room.receivers > 1) room.progress = new TransferProgress();
        return (this.concluded = progress.failed ? KVPoll.Failed : KVPoll.Success);
      }
    }
    if (!late) return status;
    tracer.probe("waiting-timeout");
    this.abort(
      timeoutOf(this.request.room, kernel.nowUs - this.announcedUs, "WaitingForInput", "KVReceiver.poll"),
    );
    return KVPoll.Failed;
  }

  abort(failure: Failure): void {
    const { manager, room } = this;
    this.concluded = KVPoll.Failed;
    room.failure = failure;
    this.onChange();
    if (manager.context.config.behaviour.transfer.abortWritesTable) manager.rooms.update(room, KVPoll.Failed);
    this.cancel();
  }

  giveUp(): { reason: Failure | undefined; text: string } {
    const { context } = this.manager;
    this.concluded = KVPoll.Failed;
    const { decodeRelease } = context.config.behaviour.transfer;
    if (decodeRelease === "on-ack") this.cancel();
    if (decodeRelease !== "at-once" && this.announcedUs !== Infinity) {
      // Upstream counts acknowledgements only for an abort request. After a timeout it waits out the limit.
      this.cancellation?.awaitAcks(decodeRelease === "on-ack" || this.room.failure?.kind === "abort");
    }
    this.clear();
    const reason = this.room.failure;
    return { reason, text: exceptionText(context, this.request.room, reason, "KVReceiver") };
  }

  dispose(): void {
    this.clear();
  }

  roomInSlot(auxIndex: number): number | undefined {
    return this.manager.readSlot(auxIndex);
  }

  clearSlot(auxIndex: number): void {
    this.manager.writeSlot(auxIndex, undefined);
  }

  private clear(): void {
    if (this.disposed) return;
    this.disposed = true;
    const { rooms, context } = this.manager;
    this.room.receivers--;
    if (context.config.backend === "nixl" && !context.config.behaviour.transfer.nixlClearsReceiver) return;
    rooms.set(this.room, undefined);
    this.room.expected = undefined;
    this.room.responded.length = 0;
    if (this.room.receivers === 0) rooms.entries.delete(this.request.room);
  }

  private cancel(): void {
    const { manager, targets } = this;
    if (
      this.cancellation ||
      targets.length === 0 ||
      !manager.context.config.behaviour.transfer.sendsAbortNotice
    )
      return;
    this.cancellation = new Cancellation(manager, this.request, this.host, targets);
  }

  private failSetup(message: string): void {
    this.concluded = KVPoll.Failed;
    this.manager.rooms.fail(this.room, failureOf("transport", "CommonKVReceiver.init", message));
  }

  /** Sends are made on the scheduler's thread, so a full socket stops every request. Returns whether to send. */
  private awaitSocket(writableUs: number): boolean {
    const { context, endpoint } = this.manager;
    const { kernel, config, tracer, loop } = context;
    if (writableUs <= kernel.nowUs) return true;
    tracer.probe("socket-full");
    const limitUs = config.behaviour.transfer.sendHasDeadline ? kernel.nowUs + SEND_DEADLINE_US : Infinity;
    const untilUs = Math.min(writableUs, limitUs);
    if (tracer.detailed) tracer.emit("blocked", this.request.id, { at: endpoint.place, untilUs });
    loop.block(untilUs);
    if (writableUs <= limitUs) return true;
    this.abort(failureOf("transport", "send_metadata", "Resource temporarily unavailable"));
    return false;
  }
}
