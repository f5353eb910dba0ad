import { NO_REQUEST, type Observer } from "../events/events.js";
import type { Place, RequestKind } from "../events/facts.js";
import { assert } from "../kernel/errors.js";
import { type Breach, byOutcome, type Invariant, isFailing, type Outcome } from "./invariant.js";
import { admissionSound } from "./invariants/admission-sound.js";
import { boundedWait } from "./invariants/bounded-wait.js";
import { dataComplete } from "./invariants/data-complete.js";
import { dataPlaced } from "./invariants/data-placed.js";
import { failurePropagates } from "./invariants/failure-propagates.js";
import { faultContained } from "./invariants/fault-contained.js";
import { handleValid } from "./invariants/handle-valid.js";
import { healthySucceeds } from "./invariants/healthy-succeeds.js";
import { inBounds } from "./invariants/in-bounds.js";
import { mismatchRejected } from "./invariants/mismatch-rejected.js";
import { noLeak } from "./invariants/no-leak.js";
import { ownerOnlyWrite } from "./invariants/owner-only-write.js";
import { rankAgreement } from "./invariants/rank-agreement.js";
import { recovers } from "./invariants/recovers.js";
import { singleRelease } from "./invariants/single-release.js";
import { terminalSticky } from "./invariants/terminal-sticky.js";
import { Ledger } from "./ledger.js";
import { Ownership } from "./ownership.js";
import { ShadowMemory } from "./shadow.js";

export const INVARIANTS: readonly Invariant[] = [
  dataComplete,
  dataPlaced,
  inBounds,
  ownerOnlyWrite,
  noLeak,
  singleRelease,
  admissionSound,
  failurePropagates,
  boundedWait,
  rankAgreement,
  terminalSticky,
  faultContained,
  healthySucceeds,
  recovers,
  mismatchRejected,
  handleValid,
];

export interface Violation {
  readonly invariant: string;
  readonly outcome: Outcome;
  readonly message: string;
  /** What SGLang would print, if anything. */
  readonly error: string | undefined;
  readonly at: Place | undefined;
  readonly timeUs: number;
  readonly eventId: number;
  readonly request: number;
  readonly requestKind: RequestKind | undefined;
  /** The request's number on its scheduler, from 1, warm-up and probes included. */
  readonly requestNumber: number | undefined;
  /** How many clients' requests were sent before this request. */
  readonly clientsBefore: number;
  /** It came after the quiet phase had ended the faults. */
  readonly afterHealing: boolean;
}

const KINDS: Record<RequestKind, string> = {
  client: "",
  "bench-warmup": ", the benchmark's warm-up,",
  canary: ", sent to test recovery,",
  warmup: ", the server's warm-up,",
  probe: ", a health probe,",
};

const SILENT: ReadonlySet<Outcome> = new Set(["corruption", "slowdown", "leak", "note"]);

/** Watches one run under a list of invariants and keeps the first breach of each, unless a mild one is followed by worse. */
export class Monitor {
  readonly ledger = new Ledger();
  readonly observers: Observer[];
  /** In the order that they happened. */
  private readonly breaches = new Map<string, Breach>();

  constructor(invariants: readonly Invariant[] = INVARIANTS) {
    const { ledger, breaches } = this;
    const ownership = new Ownership();
    const shadow = new ShadowMemory(ledger, ownership);
    const records = { ledger, ownership, shadow };
    this.observers = [ledger.observer, ownership.observer, shadow.observer];
    for (const invariant of invariants) {
      const { name } = invariant;
      const report = (breach: Breach): void => {
        const known = breaches.get(name);
        if (!known || (!isFailing(known) && byOutcome(breach, known) < 0)) breaches.set(name, breach);
      };
      this.observers.push(invariant.watch(records, report));
    }
  }

  get clean(): boolean {
    return this.breaches.size === 0;
  }

  broke(invariant: string): boolean {
    return this.breaches.has(invariant);
  }

  /** Best read when the run is over, since SGLang's error may come after the breach. */
  get violations(): Violation[] {
    return [...this.breaches].map(([invariant, breach]) => this.describe(invariant, breach));
  }

  /** For an invariant that is known to have broken. */
  violationOf(invariant: string): Violation {
    const breach = this.breaches.get(invariant);
    assert(breach, `${invariant} was not broken`);
    return this.describe(invariant, breach);
  }

  private describe(
    invariant: string,
    { event, at, outcome, what, request = event.request }: Breach,
  ): Violation {
    const record = request === NO_REQUEST ? undefined : this.ledger.requests.get(request);
    const requestNumber = (at && this.ledger.stayOf(request, at))?.number;
    const subject = record
      ? `Request ${requestNumber ?? record.label}${KINDS[record.kind]}`
      : `The ${at?.side ?? ""} scheduler`;
    // A hang shows as whatever the request's other half printed.
    const errors = SILENT.has(outcome) ? [] : (this.ledger.requests.get(request)?.errors ?? []);
    const printed = errors.find(({ eventId }) => eventId >= event.id) ?? errors.at(-1);
    return {
      invariant,
      outcome: outcome === "failure" && printed?.fatal ? "crash" : outcome,
      message: `${subject} ${what}.`,
      error: printed?.text || undefined,
      at,
      timeUs: event.timeUs,
      eventId: event.id,
      request,
      requestKind: record?.kind,
      requestNumber,
      afterHealing: event.id > this.ledger.settledId,
      clientsBefore: record?.clientsBefore ?? this.ledger.clients,
    };
  }
}
