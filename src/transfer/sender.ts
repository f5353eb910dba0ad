import { type Failure, KVPoll } from "../events/facts.js";
import type { Span } from "../memory/span.js";
import type { Request } from "../network/request.js";
import { exceptionText, failureOf, timeoutOf } from "./failures.js";
import type { Handle } from "./handles.js";
import { NixlManager } from "./nixl.js";
import type { Sender } from "./parties.js";
import type { PrefillManager, PrefillRoom } from "./prefill-manager.js";

/** One request's sending end on one prefill rank. */
export class KVSender implements Sender {
  private readonly room: PrefillRoom;
  private readonly startUs: number;
  private concluded: KVPoll | undefined;
  private pageCount = 0;
  private sentPages = 0;
  private chunks = 0;
  private auxIndex = -1;
  /** Only where NIXL posts from the scheduler's thread. They live as long as the sender. */
  private handles: Handle[] | undefined;
  private cleared = false;

  constructor(
    private readonly manager: PrefillManager,
    private readonly request: Request,
    onChange: () => void,
  ) {
    this.startUs = manager.context.kernel.nowUs;
    this.room = manager.rooms.open(request);
    this.room.senders++;
    this.room.watch(onChange);
    manager.tidy(this.room);
    manager.rooms.update(this.room, KVPoll.Bootstrapping);
    if (manager.context.config.dpSize > 1) this.publishDpRank();
  }

  get deadlineUs(): number {
    const { backend, behaviour, bootstrapTimeoutUs, waitingTimeoutUs } = this.manager.context.config;
    const { nixlBootstrapTimeout, prefillTransferTimeout } = behaviour.transfer;
    if (this.concluded !== undefined) return Infinity;
    if (this.room.status === KVPoll.Bootstrapping) {
      return backend !== "nixl" || nixlBootstrapTimeout ? this.startUs + bootstrapTimeoutUs : Infinity;
    }
    return prefillTransferTimeout ? this.room.readyUs + waitingTimeoutUs : Infinity;
  }

  get drained(): boolean {
    return this.room.writing === 0;
  }

  init(pageCount: number, auxIndex: number): void {
    this.pageCount = pageCount;
    this.auxIndex = auxIndex;
  }

  send(pages: Span, state: Span | undefined): void {
    const { manager, room, auxIndex } = this;
    const firstPage = this.sentPages;
    this.sentPages += pages.length;
    const isLast = this.sentPages === this.pageCount;
    if (isLast) manager.slotRooms[auxIndex] = this.request.room;
    const posted = manager.transmit({ room, id: this.chunks++, pages, firstPage, isLast, auxIndex, state });
    if (posted) (this.handles ??= []).push(...posted);
  }

  poll(): KVPoll {
    if (this.concluded !== undefined) return this.concluded;
    const { manager, room, handles } = this;
    const status =
      handles &&
      room.status !== KVPoll.Failed &&
      this.sentPages === this.pageCount &&
      manager instanceof NixlManager
        ? manager.pollHandles(room, handles)
        : manager.rooms.check(room);
    if (status === KVPoll.Success || status === KVPoll.Failed) return (this.concluded = status);
    const { kernel, tracer } = manager.context;
    if (kernel.nowUs < this.deadlineUs) return status;

    const bootstrapping = status === KVPoll.Bootstrapping;
    if (bootstrapping) tracer.probe("bootstrap-timeout");
    const elapsedUs = kernel.nowUs - (bootstrapping ? this.startUs : room.readyUs);
    this.markFailed(
      timeoutOf(
        this.request.room,
        elapsedUs,
        bootstrapping ? "Bootstrapping" : "Transferring",
        "KVSender.poll",
      ),
    );
    return KVPoll.Failed;
  }

  abort(failure: Failure): void {
    const { backend, behaviour } = this.manager.context.config;
    // Early NIXL sets a flag that its poll never reads.
    if (backend !== "nixl" || behaviour.transfer.nixlSenderSeesAbort) this.markFailed(failure);
  }

  giveUp(): { reason: Failure | undefined; text: string } {
    const { manager, room } = this;
    const reason = room.failure;
    this.concluded = KVPoll.Failed;
    manager.spreadFailure(room);
    // Decode ranks that have not announced their pages yet can only be told when they do.
    if (manager.context.config.behaviour.transfer.prefillSendsFailure && room.readyUs === Infinity) {
      room.tombstone = true;
      manager.rooms.update(room, KVPoll.Failed);
    }
    this.clear();
    return { reason, text: exceptionText(manager.context, this.request.room, reason, "KVSender") };
  }

  forget(): void {
    const { prefillSendsFailure, clearsFailedRooms } = this.manager.context.config.behaviour.transfer;
    if (prefillSendsFailure || clearsFailedRooms) this.giveUp();
    this.cleared = true;
  }

  dispose(): void {
    const { manager, room } = this;
    this.clear();
    for (const handle of this.handles ?? []) manager.agent.release(handle);
    room.senders--;
    manager.tidy(room);
  }

  markFailed(failure: Failure): void {
    const { manager, room } = this;
    this.concluded = KVPoll.Failed;
    room.failure = failure;
    if (manager.context.config.behaviour.transfer.abortWritesTable) manager.rooms.update(room, KVPoll.Failed);
  }

  private clear(): void {
    if (this.cleared) return;
    this.cleared = true;
    const { manager, room } = this;
    const { skipsFailedChunks, clearsFailedRooms, decodeRelease } = manager.context.config.behaviour.transfer;
    // Upstream forgets whom to acknowledge, even if the write that the answer waits for is still under way.
    if (decodeRelease === "deferred") room.acks = [];
    if (room.tombstone) return;
    manager.rooms.set(room, undefined);
    // Before chunks could be skipped, those still queued went out to the destinations left here.
    if (
      this.concluded === KVPoll.Success ||
      skipsFailedChunks ||
      (clearsFailedRooms && room.queuedChunks === 0)
    ) {
      room.infos = [];
    }
  }

  private publishDpRank(): void {
    const { context, endpoint } = this.manager;
    const { dpSize, dpAttention, loadBalanceMethod, behaviour } = context.config;
    const { room, prefillDpRank, routedDpRank } = this.request;
    const dpRank = dpAttention || behaviour.transfer.reportsReplicaRank ? endpoint.place.dpRank : 0;
    if (prefillDpRank !== undefined && behaviour.transfer.trustsNamedDpRank) return;
    if (loadBalanceMethod !== "follow_bootstrap_room") {
      context.directory.get(endpoint.place.worker)?.registerDpRank(room, dpRank);
    } else if (behaviour.transfer.checksDpRank && dpRank !== room % dpSize) {
      const message =
        `follow_bootstrap_room conflict: dispatched to dp_rank ${dpRank} ` +
        `but bootstrap_room ${room} implies dp_rank ${room % dpSize}`;
      const clientsFault = routedDpRank !== undefined && routedDpRank !== (prefillDpRank ?? room % dpSize);
      this.manager.rooms.fail(
        this.room,
        failureOf(clientsFault ? "invalid" : "transport", "CommonKVSender", message),
      );
    }
  }
}
