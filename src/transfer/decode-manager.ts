import { type Failure, KVPoll } from "../events/facts.js";
import { SglangError } from "../kernel/errors.js";
import type { Request } from "../network/request.js";
import type { Endpoint } from "../network/transport.js";
import type { RankContext } from "./context.js";
import { failureOf } from "./failures.js";
import type { Peer } from "./handles.js";
import type { Layout } from "./layout.js";
import { type Notice, TransferProgress } from "./nixl-progress.js";
import { PrefillLinks } from "./prefill-links.js";
import { Room, RoomTable } from "./rooms.js";

export class DecodeRoom extends Room {
  /** More than one only if requests share the room. */
  receivers = 0;
  /** How many prefill ranks must report. Absent until the receiver is set up. */
  expected: number | undefined = undefined;
  /** Mooncake: the ranks that have reported success. */
  readonly responded: number[] = [];
  /** NIXL: the notifications so far. */
  progress: TransferProgress | undefined = undefined;
}

const PREFILL_FAILED = "Failed to get kvcache from prefill instance, it might be dead";

/** One decode rank's tables and listener. */
export class DecodeManager {
  readonly rooms: RoomTable<DecodeRoom>;
  readonly links: PrefillLinks;
  /** The room field of each metadata slot. */
  private readonly slotRooms: (number | undefined)[] = [];
  /** NIXL keeps notifications until a poll drains them. */
  private notices: { request: Request; notice: Notice }[] = [];
  private listening = true;

  constructor(
    readonly context: RankContext,
    readonly endpoint: Endpoint,
    readonly layout: Layout,
    readonly pool: Peer["pool"],
  ) {
    this.rooms = new RoomTable(context, endpoint, (request) => new DecodeRoom(request));
    this.links = new PrefillLinks(this);
  }

  readSlot(auxIndex: number): number | undefined {
    const room = this.slotRooms[auxIndex];
    return room === 0 && this.context.config.behaviour.transfer.roomZeroMeansEmpty ? undefined : room;
  }

  writeSlot(auxIndex: number, room: number | undefined): void {
    this.slotRooms[auxIndex] = room;
    this.context.loop.wake();
  }

  /** Mooncake's `decode_thread`. `cause` is what went wrong on prefill, which the real message does not carry. */
  onStatus(request: Request, status: KVPoll, sender: number, cause: Failure | undefined): void {
    if (!this.listening) return;
    const known = this.rooms.entries.get(request.room);
    if (status === KVPoll.Failed) {
      const failure = {
        ...failureOf("peer", cause?.where ?? "decode_thread", PREFILL_FAILED),
        peerKind: cause?.kind,
      };
      return this.rooms.fail(known ?? new DecodeRoom(request), known?.failure ?? failure);
    }
    if (known?.status === undefined) return;
    if (known.expected === undefined) {
      this.listening = false;
      const { tracer } = this.context;
      const detail = "got a success for a room that a late failure had brought back";
      const error = new SglangError("other", "decode_thread", `KeyError: ${request.room}`, detail);
      if (tracer.detailed)
        tracer.emit("thread-died", request.id, { at: this.endpoint.place, thread: "listener", error });
      return;
    }
    if (!known.responded.includes(sender)) known.responded.push(sender);
    if (known.responded.length === known.expected) this.rooms.update(known, KVPoll.Success);
  }

  onNotice(request: Request, notice: Notice): void {
    this.notices.push({ request, notice });
    this.rooms.entries.get(request.room)?.onChange?.();
    this.context.loop.wake();
  }

  get hasNotices(): boolean {
    return this.notices.length > 0;
  }

  /** `update_transfer_status`. The table is a defaultdict, so a late notification makes an entry. */
  drainNotices(): void {
    if (this.notices.length === 0) return;
    const { clearsFailedRooms } = this.context.config.behaviour.transfer;
    for (const { request, notice } of this.notices) {
      if (clearsFailedRooms && !this.rooms.entries.has(request.room)) continue;
      (this.rooms.open(request).progress ??= new TransferProgress()).record(notice);
    }
    this.notices = [];
  }

  /** `_handle_node_failure`, for the rooms. */
  failRoomsOf(host: string): void {
    const message = `Losing connection with prefill instance (bootstrap_addr: ${host})`;
    for (const room of this.rooms.entries.values()) {
      if (room.request.bootstrapHost !== host || room.status === undefined) continue;
      if (room.status === KVPoll.Success) continue;
      if (room.progress) room.progress.failed = true;
      this.rooms.fail(room, failureOf("peer", "_handle_node_failure", message));
    }
  }
}
