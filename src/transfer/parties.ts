import { type Failure, KVPoll } from "../events/facts.js";
import type { Span } from "../memory/span.js";

/** What senders and receivers have in common. There is one per request and TP rank. */
export interface Party {
  poll(): KVPoll;
  /** When a poll could next time out, or Infinity. */
  readonly deadlineUs: number;
  /** No write of this request is, or will be, under way. */
  readonly drained: boolean;
  /** Marks the request failed on this rank. The next poll may or may not notice. */
  abort(failure: Failure): void;
  /** `failure_exception`: the scheduler has given up. Returns this rank's reason, if it has one, and SGLang's text. */
  giveUp(): { reason: Failure | undefined; text: string };
  /** The scheduler has dropped its last reference. */
  dispose(): void;
}

export interface Sender extends Party {
  init(pageCount: number, auxIndex: number): void;
  send(pages: Span, state: Span | undefined): void;
  /** As `abort`, but the next poll is sure to notice. */
  markFailed(failure: Failure): void;
  /** The request left the waiting queue on an abort, with no word to its sender. */
  forget(): void;
}

export interface Receiver extends Party {
  sendMetadata(pages: Span, auxIndex: number, state: Span | undefined): void;
  /** The room in this rank's metadata slot, once it can tell that one has been written. */
  roomInSlot(auxIndex: number): number | undefined;
  clearSlot(auxIndex: number): void;
}

/** `poll_and_all_reduce`: one failure fails all, and success needs all. Every rank is polled. */
export function reduce(parties: readonly Party[]): KVPoll {
  let least: KVPoll = KVPoll.Success;
  for (const party of parties) {
    const vote = party.poll();
    if (vote < least) least = vote;
  }
  return least;
}

export function allDrained(parties: readonly Party[]): boolean {
  return parties.every((party) => party.drained);
}

/** The earliest deadline after `nowUs`, or `soonestUs` if that is earlier. */
export function nextDeadline(parties: readonly Party[], nowUs: number, soonestUs: number): number {
  for (const { deadlineUs } of parties)
    if (deadlineUs > nowUs && deadlineUs < soonestUs) soonestUs = deadlineUs;
  return soonestUs;
}

/** Every rank gives up; the failure reported is that of the first rank with a reason. */
export function giveUp(parties: readonly Party[], what: string, where: string): Failure {
  const outcomes = parties.map((party) => party.giveUp());
  const rank = Math.max(
    0,
    outcomes.findIndex(({ reason }) => reason),
  );
  const { reason, text } = outcomes[rank];
  const message = `${what} failed for request rank=${rank} with exception ${text}`;
  return { kind: "peer", where, ...reason, message };
}
