import { NO_REQUEST } from "../events/events.js";
import { type Failure, KVPoll } from "../events/facts.js";
import { Alarm } from "../kernel/alarm.js";
import { SglangError } from "../kernel/errors.js";
import { US_PER_S } from "../kernel/time.js";
import type { Span } from "../memory/span.js";
import type { Request } from "../network/request.js";
import type { Endpoint } from "../network/transport.js";
import type { RankContext } from "./context.js";
import type { DecodeManager } from "./decode-manager.js";
import { failureFrom, failureOf } from "./failures.js";
import { Agent, type Handle, type Peer, type Purpose, type WriteListener } from "./handles.js";
import type { Layout } from "./layout.js";
import { Planner } from "./planner.js";
import { Room, RoomTable } from "./rooms.js";
import { type Job, TransferThread } from "./threads.js";
import type { Write } from "./write.js";

/** Where one decode rank wants a request's data. A dummy has no pages. */
export interface TransferInfo {
  readonly from: DecodeManager;
  readonly pages: Span | undefined;
  readonly state: Span | undefined;
  readonly auxIndex: number;
  readonly requiredDstInfoNum: number;
}

export interface Chunk {
  readonly room: PrefillRoom;
  readonly id: number;
  readonly pages: Span;
  /** Where `pages` start in the receiver's list. */
  readonly firstPage: number;
  readonly isLast: boolean;
  readonly auxIndex: number;
  readonly state: Span | undefined;
}

export class PrefillRoom extends Room {
  infos: TransferInfo[] = [];
  /** Early NIXL deletes the page lists as it posts the last chunk. */
  infosSpent = false;
  readyUs = Infinity;
  /** More than one only if requests share the room. */
  senders = 0;
  /** Kept after its failure, for a message or a request that may still come. */
  tombstone = false;
  /** The decode ranks that know of the failure. */
  readonly told: DecodeManager[] = [];
  queuedChunks = 0;
  /** Writes under way, and chunks that a thread has begun. */
  writing = 0;
  /** Acknowledgements that wait for `writing` to reach zero. */
  acks: (() => void)[] = [];
}

/** A room that no sender owns must outlast a decode rank that announces its pages just before its own deadline. */
const ORPHAN_GRACE_US = 30 * US_PER_S;

const PEER_ABORTED = failureOf("peer", "bootstrap_thread", "Aborted by decode-side abort notification.");

/** One prefill rank's tables, listener and transfer threads. A backend supplies the way that chunks travel. */
export abstract class PrefillManager implements WriteListener {
  readonly rooms: RoomTable<PrefillRoom>;
  readonly agent: Agent;
  /** The room field of each metadata slot. */
  readonly slotRooms: number[] = [];
  protected readonly peers = new Map<DecodeManager, Peer>();
  private readonly threads: TransferThread[] = [];
  private listening = true;
  /** Rooms that no sender owns, with when each expires, soonest first. */
  private readonly orphans = new Map<PrefillRoom, number>();
  private readonly expiry: Alarm;

  constructor(
    readonly context: RankContext,
    readonly endpoint: Endpoint,
    readonly layout: Layout,
  ) {
    this.rooms = new RoomTable(context, endpoint, (request) => new PrefillRoom(request));
    this.agent = new Agent(context, endpoint, this);
    this.expiry = new Alarm(context.kernel, () => this.expire());
  }

  /** `add_transfer_request`. Returns the handles that the sender must watch itself, if no thread does. */
  abstract transmit(chunk: Chunk): Handle[] | undefined;

  /** `register_to_bootstrap`. A failure is only logged. */
  registerToBootstrap(): void {
    const { transport, directory, config } = this.context;
    const host = this.endpoint.place.worker;
    for (let attempt = 0; attempt < config.behaviour.transfer.registrationAttempts; attempt++) {
      if (transport.call(this.endpoint, host, "register")) return directory.get(host)?.register(this);
    }
  }

  onRegister(from: DecodeManager, request: Request): void {
    if (!this.listening) return;
    const { config, tracer } = this.context;
    const { tpRank, place } = this.endpoint;
    const { backend, behaviour, isMla, stateType, pageSize, totalKvHeads, ppSize } = config;
    const pipeline = ppSize === 1 ? undefined : from.context.config.ppSize === 1 ? "into-one" : "matched";
    const planner = new Planner(
      { layout: this.layout, tpSize: config.attnTpSize, tpRank },
      { layout: from.layout, tpSize: from.context.config.attnTpSize, tpRank: from.endpoint.tpRank },
      { backend, behaviour: behaviour.transfer, isMla, stateType, pageSize, totalKvHeads, pipeline },
    );
    this.peers.set(from, { endpoint: from.endpoint, planner, pool: from.pool });
    if (tracer.detailed) {
      const { place: peer, tpRank: peerTpRank } = from.endpoint;
      tracer.emit("peer-registered", NO_REQUEST, { at: place, tpRank, peer, peerTpRank });
    }
    this.prepare(from, request);
  }

  onMetadata(request: Request, info: TransferInfo): void {
    if (!this.listening) return;
    const { tracer, kernel } = this.context;
    const room = this.rooms.open(request);
    if (room.senders === 0) tracer.probe("metadata-before-sender");
    if (tracer.detailed)
      tracer.emit("linked", request.id, { at: this.endpoint.place, tpRank: this.endpoint.tpRank });
    room.infos =
      room.infos.length === 0 ? [info] : [...room.infos.filter(({ from }) => from !== info.from), info];
    room.infosSpent = false;
    if (room.status === KVPoll.Failed) this.spreadFailure(room);
    if (room.infos.length === info.requiredDstInfoNum) {
      room.readyUs = kernel.nowUs;
      this.rooms.update(room, KVPoll.WaitingForInput);
    }
    this.tidy(room);
  }

  onAbort(from: DecodeManager, request: Request, acknowledge: () => void): void {
    if (!this.listening) return;
    const { backend, behaviour } = this.context.config;
    if (backend === "nixl" && !behaviour.transfer.nixlListenerReadsAbort) {
      const message = "AssertionError: First message should be b'NixlMsgGuard'. Foreign traffic?";
      return this.killListener(request, new SglangError("other", "bootstrap_thread", message));
    }
    const room = this.rooms.open(request);
    room.told.push(from);
    if (room.status === undefined && room.senders === 0 && behaviour.transfer.remembersEarlyAbort) {
      room.tombstone = true;
      this.rooms.set(room, KVPoll.Bootstrapping);
    }
    if (room.status !== undefined && room.status !== KVPoll.Success && room.status !== KVPoll.Failed) {
      this.rooms.fail(room, PEER_ABORTED);
    }
    const reply = (): void =>
      this.context.transport.send(this.endpoint, from.endpoint, "status", request, acknowledge);
    if (room.writing === 0) reply();
    else if (behaviour.transfer.decodeRelease !== "deferred") room.acks.push(reply);
    // Upstream keeps one address per room, and none for a room that is over.
    else if (room.status !== undefined && room.status !== KVPoll.Success && !room.tombstone)
      room.acks = [reply];
    this.tidy(room);
  }

  /** `sync_status_to_decode_endpoint`. */
  tell(room: PrefillRoom, to: DecodeManager, status: KVPoll): void {
    const { request, failure } = room;
    if (status === KVPoll.Failed) room.told.push(to);
    const deliver = (): void => to.onStatus(request, status, this.endpoint.port, failure);
    this.context.transport.send(this.endpoint, to.endpoint, "status", request, deliver);
  }

  /** Tells every decode rank that is known and has not heard. */
  spreadFailure(room: PrefillRoom): void {
    if (!this.context.config.behaviour.transfer.prefillSendsFailure) return;
    for (const { from } of room.infos) if (!room.told.includes(from)) this.tell(room, from, KVPoll.Failed);
  }

  /** Removes a room that no table mentions any more, and starts the clock on one that no sender owns. */
  tidy(room: PrefillRoom): void {
    const { kernel, config } = this.context;
    const keptUs = Math.max(config.bootstrapTimeoutUs, config.waitingTimeoutUs) + ORPHAN_GRACE_US;
    const unused = room.senders === 0 && room.queuedChunks === 0 && room.writing === 0;
    const expires = unused && (room.tombstone || config.behaviour.transfer.clearsFailedRooms);
    if (unused && room.status === undefined && room.infos.length === 0) {
      this.rooms.entries.delete(room.request.room);
      if (this.orphans.size === 0 || !this.orphans.delete(room)) return;
    } else if (expires === (this.orphans.size > 0 && this.orphans.has(room))) return;
    else if (expires) this.orphans.set(room, kernel.nowUs + keptUs);
    else this.orphans.delete(room);
    this.expiry.set(this.orphans.values().next().value ?? Infinity);
  }

  /** Whatever the backend does on its listener thread when a peer registers. */
  protected abstract prepare(from: DecodeManager, request: Request): void;

  protected onWriteFailed(_info: TransferInfo): void {}

  protected killListener(request: Request, error: SglangError): void {
    this.listening = false;
    this.report("thread-died", "listener", request, error);
  }

  /** An exception that costs one request. */
  protected contain(room: PrefillRoom, error: SglangError): void {
    this.report("caught", "", room.request, error);
    this.failRoom(room, failureFrom(error));
  }

  failRoom(room: PrefillRoom, failure: Failure): void {
    if (room.status !== KVPoll.Failed) this.rooms.fail(room, failure);
    this.spreadFailure(room);
  }

  /** Only the last stage has the first token. */
  protected writesMetadata({ from }: TransferInfo): boolean {
    const { behaviour, ppSize, attnTpSize } = this.context.config;
    const { place, tpRank } = this.endpoint;
    const ranksPerPeer = Math.max(1, Math.floor(attnTpSize / from.context.config.attnTpSize));
    return (
      !behaviour.transfer.oneRankWritesMetadata ||
      (place.ppRank === ppSize - 1 && tpRank % ranksPerPeer === 0)
    );
  }

  protected peerOf({ from }: TransferInfo): Peer {
    const peer = this.peers.get(from);
    if (peer) return peer;
    throw new SglangError(
      "other",
      "add_transfer_request",
      "KeyError in decode_kv_args_table",
      "named an unknown peer",
    );
  }

  /** Hands a chunk to the thread that serves its decode ranks. `fatal` exceptions end that thread. */
  protected enqueue(chunk: Chunk, work: (thread: TransferThread) => Job, fatal: boolean): void {
    const { room } = chunk;
    const portSum = room.infos.reduce((sum, { from }) => sum + from.endpoint.port, 0);
    const thread = (this.threads[portSum % this.context.config.transferQueues] ??= new TransferThread());
    room.queuedChunks++;
    thread.put(this.serve(room, thread, work, fatal));
  }

  protected post(purpose: Purpose, peer: Peer, write: Write): Handle {
    const { chunk, kind } = purpose;
    chunk.room.writing++;
    if (write.lanes[0]?.slice) this.context.tracer.probe(kind === "kv" ? "head-slicing" : "state-slicing");
    return this.agent.post(purpose, peer, write);
  }

  onLanded({ chunk, info, kind }: Purpose): void {
    if (kind === "aux") info.from.writeSlot(info.auxIndex, this.slotRooms[chunk.auxIndex]);
  }

  onOver({ chunk, info }: Purpose, ok: boolean): void {
    if (!ok) this.onWriteFailed(info);
    this.endWriting(chunk.room);
  }

  private *serve(
    room: PrefillRoom,
    thread: TransferThread,
    work: (thread: TransferThread) => Job,
    fatal: boolean,
  ): Job {
    room.queuedChunks--;
    room.writing++;
    try {
      yield* work(thread);
    } catch (error) {
      if (!(error instanceof SglangError)) throw error;
      if (fatal) {
        const message = `Transfer thread failed because of ${error.message}.`;
        this.report(
          "thread-died",
          "transfer",
          room.request,
          new SglangError(error.kind, error.where, message, error.detail),
        );
        thread.die();
      } else this.contain(room, error);
    }
    this.endWriting(room);
  }

  private endWriting(room: PrefillRoom): void {
    if (--room.writing > 0) return;
    if (room.acks.length > 0) for (const reply of room.acks.splice(0)) reply();
    this.tidy(room);
    // The scheduler may be holding the request's pages until now.
    this.context.loop.wake();
  }

  private expire(): void {
    for (const [room, dueUs] of this.orphans) {
      if (dueUs > this.context.kernel.nowUs) break;
      this.spreadFailure(room);
      room.infos = [];
      this.rooms.set(room, undefined);
      this.tidy(room);
    }
  }

  private report(type: "caught" | "thread-died", thread: string, request: Request, error: SglangError): void {
    const { tracer } = this.context;
    if (!tracer.detailed) return;
    const at = this.endpoint.place;
    if (type === "caught") tracer.emit(type, request.id, { at, error });
    else tracer.emit(type, request.id, { at, thread, error });
  }
}
