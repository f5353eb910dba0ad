import type { Observer, Stamp } from "../events/events.js";
import type { BufferFamily, Place, Raised } from "../events/facts.js";
import type { Ledger } from "./ledger.js";
import type { Ownership } from "./ownership.js";
import type { ShadowMemory } from "./shadow.js";

/** What a user would see, worst first. A `note` is a leaked table entry, which nobody would. */
export const OUTCOMES = [
  "corruption",
  "crash",
  "hang",
  "failure",
  "slowdown",
  "delay",
  "leak",
  "note",
] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Whether a client would be let down. The rest are reported, and fail nothing by themselves. */
export function isFailing({ outcome }: { outcome: Outcome }): boolean {
  return OUTCOMES.indexOf(outcome) <= OUTCOMES.indexOf("failure");
}

export function byOutcome(a: { outcome: Outcome }, b: { outcome: Outcome }): number {
  return OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome);
}

export interface Breach {
  /** The event that shows it. */
  event: Pick<Stamp, "id" | "timeUs" | "request">;
  at: Place | undefined;
  outcome: Outcome;
  /** What happened to the request, as a clause that follows its name: "got request slot 31, but…". */
  what: string;
  /** The request concerned, if it is not the event's own. */
  request?: number;
}

/** The records that checkers share. Each is built from events, and none knows of defects or releases. */
export interface Records {
  readonly ledger: Ledger;
  readonly ownership: Ownership;
  readonly shadow: ShadowMemory;
}

export interface Invariant {
  readonly name: string;
  readonly meaning: string;
  /** Called once per run. The records have seen each event before the returned observer does. */
  watch(records: Records, report: (breach: Breach) => void): Observer;
}

/** What wrong data in a buffer does. The target model verifies every draft, so a draft's KV cannot change the output. */
export function harmOf({ draft }: BufferFamily): Outcome {
  return draft ? "slowdown" : "corruption";
}

/** An exception, as a clause. */
export function raising({ detail, where }: Raised): string {
  return detail ?? `raised an exception in ${where}`;
}
