import { KVPoll, type WriteKind } from "../events/facts.js";
import type { DecodeManager } from "./decode-manager.js";
import { failureOf } from "./failures.js";
import type { Handle } from "./handles.js";
import { type Chunk, PrefillManager, type PrefillRoom, type TransferInfo } from "./prefill-manager.js";
import type { Job, TransferThread } from "./threads.js";
import type { Write } from "./write.js";

function sessionOf({ from: { endpoint } }: TransferInfo): string {
  return `${endpoint.place.worker}:${endpoint.port}`;
}

/** Mooncake's protocol, which Ascend shares: threads make blocking writes, then send a status. */
export class MooncakeManager extends PrefillManager {
  private readonly blacklist = new Set<DecodeManager>();

  transmit(chunk: Chunk): undefined {
    const { status, infos } = chunk.room;
    if (status === undefined || status === KVPoll.Failed || infos.length === 0) return;
    const fatal = !this.context.config.behaviour.transfer.threadCatchesErrors;
    this.enqueue(chunk, (thread) => this.transferWorker(chunk, thread), fatal);
  }

  protected prepare(from: DecodeManager): void {
    this.blacklist.delete(from);
  }

  private *transferWorker(chunk: Chunk, thread: TransferThread): Job {
    const { room } = chunk;
    const { tracer, config } = this.context;
    const { skipsFailedChunks, checksStateWrite } = config.behaviour.transfer;
    if (skipsFailedChunks && (room.status === undefined || room.status === KVPoll.Failed)) {
      return tracer.probe("chunk-skipped");
    }
    const finished: TransferInfo[] = [];
    let auxLanded = true;
    for (const info of room.infos) {
      if (!info.pages) {
        tracer.probe("dummy-rank");
        if (chunk.isLast && room.status !== undefined) this.rooms.update(room, KVPoll.Success);
        continue;
      }
      if (this.blacklist.size > 0 && this.blacklist.has(info.from)) {
        this.giveUp(
          room,
          info,
          `Decode instance could be dead, remote mooncake session ${sessionOf(info)} is not alive`,
        );
        break;
      }
      const { planner } = this.peerOf(info);
      // A destination list that is too short just cuts the source list.
      const kv = planner.kv(
        chunk.pages,
        info.pages.slice(chunk.firstPage, chunk.firstPage + chunk.pages.length),
      );
      if (!this.succeeded(yield this.transferSync(chunk, info, "kv", kv, thread))) {
        this.giveUp(room, info, `Failed to send kv chunk of ${room.request.room} to ${sessionOf(info)}`);
        break;
      }
      if (!chunk.isLast) continue;
      if (chunk.state && info.state) {
        const ok = this.succeeded(
          yield this.transferSync(chunk, info, "state", planner.state(chunk.state, info.state), thread),
        );
        if (!ok && checksStateWrite) {
          this.giveUp(
            room,
            info,
            `Failed to send state components of ${room.request.room} to ${sessionOf(info)}`,
          );
          break;
        }
      }
      if (this.writesMetadata(info)) {
        const aux = planner.aux(chunk.auxIndex, info.auxIndex);
        if (config.metadataOverTcp) this.sendAuxTcp(chunk, info, aux);
        else if (!this.succeeded(yield this.transferSync(chunk, info, "aux", aux, thread))) auxLanded = false;
      }
      if (finished.push(info) === info.requiredDstInfoNum) {
        const status = auxLanded ? KVPoll.Success : KVPoll.Failed;
        this.rooms.update(room, status);
        for (const { from } of finished) this.tell(room, from, status);
      }
    }
    if (room.status === undefined || room.status === KVPoll.Success) room.infos = [];
  }

  /** The start of `batch_transfer_sync`. A write that fails the region lookup is not posted. */
  private transferSync(
    chunk: Chunk,
    info: TransferInfo,
    kind: WriteKind,
    write: Write,
    thread: TransferThread,
  ): Handle[] {
    const peer = this.peerOf(info);
    if (this.agent.lookUp(chunk.room.request, peer, kind, write)) return [];
    return [this.post({ chunk, info, kind, thread, notice: undefined }, peer, write)];
  }

  /** It cannot fail, and no status can overtake it. */
  private sendAuxTcp(chunk: Chunk, info: TransferInfo, aux: Write): void {
    const room = this.slotRooms[chunk.auxIndex];
    const purpose = { chunk, info, kind: "aux", thread: undefined, notice: undefined } as const;
    this.agent.sendCopy(purpose, this.peerOf(info), aux, () => info.from.writeSlot(info.auxIndex, room));
  }

  private succeeded(posted: readonly Handle[]): boolean {
    if (posted.length === 0) return false;
    const ok = this.agent.check(posted[0]) === "DONE";
    this.agent.release(posted[0]);
    if (!ok) this.context.tracer.probe("write-failed");
    return ok;
  }

  private giveUp(room: PrefillRoom, { from }: TransferInfo, message: string): void {
    if (this.context.config.behaviour.transfer.blacklistsPeer) this.blacklist.add(from);
    this.rooms.fail(room, failureOf("transport", "transfer_worker", message));
    this.tell(room, from, KVPoll.Failed);
  }
}
