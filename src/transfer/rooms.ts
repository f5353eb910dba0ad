import { type Failure, KVPoll } from "../events/facts.js";
import { SglangError } from "../kernel/errors.js";
import { Table } from "../kernel/table.js";
import type { Request } from "../network/request.js";
import type { Endpoint } from "../network/transport.js";
import type { RankContext } from "./context.js";

/** One room's entries in all of a rank's tables. */
export class Room {
  /** Absent while the room is not in `request_status`. */
  status: KVPoll | undefined = undefined;
  failure: Failure | undefined = undefined;
  /** Lets a long queue poll only the entries that may have something to report. */
  onChange: (() => void) | undefined = undefined;

  constructor(readonly request: Request) {}

  /** A repeated room has more than one party. */
  watch(onChange: () => void): void {
    const earlier = this.onChange;
    this.onChange = earlier ? () => (earlier(), onChange()) : onChange;
  }
}

/** A rank's per-room tables. */
export class RoomTable<R extends Room> {
  readonly entries = new Table<R>();

  constructor(
    private readonly context: RankContext,
    private readonly endpoint: Endpoint,
    private readonly create: (request: Request) => R,
  ) {}

  open(request: Request): R {
    let room = this.entries.get(request.room);
    if (!room) this.entries.set(request.room, (room = this.create(request)));
    return room;
  }

  /** `check_status`. */
  check({ status, request }: R): KVPoll {
    if (status !== undefined) return status;
    const { backend, behaviour } = this.context.config;
    if (backend === "nixl" && behaviour.transfer.nixlDefaultsStatus) return KVPoll.WaitingForInput;
    throw new SglangError(
      "other",
      "check_status",
      `KeyError: ${request.room}`,
      "polled a room that was cleared",
    );
  }

  /** `update_status`. Failed is the smallest value, so keeping the larger one can erase it. */
  update(room: R, status: KVPoll): void {
    const { failedIsFinal, ignoresFailureOfUnknownRoom } = this.context.config.behaviour.transfer;
    const old = room.status;
    if (old === KVPoll.Failed && failedIsFinal) return;
    if (old === undefined && status === KVPoll.Failed && ignoresFailureOfUnknownRoom) return;
    if (old === undefined || status === KVPoll.Failed || status > old) this.set(room, status);
  }

  fail(room: R, failure: Failure): void {
    room.failure = failure;
    this.update(room, KVPoll.Failed);
  }

  set(room: R, status: KVPoll | undefined): void {
    if (room.status === status) return;
    const { request } = room;
    const { tracer, loop } = this.context;
    if (room.status === undefined) this.entries.set(request.room, room);
    room.status = status;
    if (tracer.detailed) {
      const { place, tpRank } = this.endpoint;
      tracer.emit("status", request.id, { at: place, tpRank, room: request.room, status });
    }
    room.onChange?.();
    loop.wake();
  }
}
