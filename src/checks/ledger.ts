import type { EventOf, Observer } from "../events/events.js";
import type { Failure, Place, Raised, RequestKind, SchedulerFacts, Side, Stage } from "../events/facts.js";
import type { Prompt } from "../kernel/prompt.js";

/** A request's stay on one scheduler. */
export interface Stay {
  readonly at: Place;
  /** Its number there, from 1, counting warm-up and probes. */
  readonly number: number;
  stage: Stage | "computing" | undefined;
  open: boolean;
}

export interface RequestRecord {
  readonly id: number;
  kind: RequestKind;
  /** Its id in the scenario; 0 for warm-up and probes. */
  label: number;
  readonly sentUs: number;
  readonly clientsBefore: number;
  prompt: Prompt | undefined;
  workers: Record<Side, string> | undefined;
  readonly stays: Stay[];
  /** Everything that SGLang printed about it, in order. */
  readonly errors: { eventId: number; text: string; fatal: boolean }[];
  firstFailure: { eventId: number; failure: Failure } | undefined;
}

/** What has been seen of schedulers, requests and faults. It is built from events alone, and every checker may read it. */
export class Ledger {
  readonly faults: EventOf<"fault">[] = [];
  readonly requests = new Map<number, RequestRecord>();
  /** Requests sent through the router so far. */
  clients = 0;
  /** The event id of the run's first failure. */
  firstFailureId = Infinity;
  /** The id of the last event before the quiet phase ended the faults. */
  settledId = Infinity;
  private openStays = 0;
  private readonly places: { at: Place; facts: SchedulerFacts; alive: boolean }[] = [];

  factsOf(at: Place): SchedulerFacts {
    return this.places[at.id].facts;
  }

  isAlive(at: Place): boolean {
    return this.places[at.id].alive;
  }

  stayOf(request: number, at: Place): Stay | undefined {
    return this.requests.get(request)?.stays.find((stay) => stay.at === at);
  }

  /** The first stay that has not ended, on a scheduler that is still running, for which `matches`. */
  findOpenStay(
    matches: (record: RequestRecord, stay: Stay) => boolean,
  ): { record: RequestRecord; stay: Stay } | undefined {
    if (this.openStays === 0) return undefined;
    for (const record of this.requests.values()) {
      const stay = record.stays.find((each) => each.open && this.isAlive(each.at) && matches(record, each));
      if (stay) return { record, stay };
    }
    return undefined;
  }

  readonly observer: Observer = {
    started: ({ at, facts }) => {
      this.places[at.id] = { at, facts, alive: true };
    },
    killed: ({ worker }) => {
      for (const place of this.places) if (place.at.worker === worker) place.alive = false;
    },
    sent: (event) => {
      const record = this.open(event);
      record.kind = event.kind;
      record.label = event.label;
      this.clients++;
    },
    dispatched: (event) => {
      this.open(event).workers = { prefill: event.prefill, decode: event.decode };
    },
    arrived: (event) => {
      const record = this.open(event);
      record.kind = event.kind;
      record.prompt = event.prompt;
      this.openStays++;
      record.stays.push({
        at: event.at,
        number: event.number,
        stage: undefined,
        open: true,
      });
    },
    moved: ({ request, at, to }) => this.setStage(request, at, to),
    extend: ({ request, at }) => this.setStage(request, at, "computing"),
    answered: (event) => {
      const stay = this.stayOf(event.request, event.at);
      if (stay?.open) this.openStays--;
      if (stay) stay.open = false;
      if (event.failure) this.fail(event, event.failure);
    },
    refused: (event) => this.fail(event, event.failure),
    completed: (event) => {
      if (event.failure && !this.open(event).firstFailure) this.fail(event, event.failure);
    },
    fault: (event) => {
      this.faults.push(event);
    },
    caught: (event) => this.print(event, event.error, false),
    "thread-died": (event) => this.print(event, event.error, false),
    crashed: (event) => this.print(event, event.error, true),
    phase: ({ phase, id }) => {
      if (phase === "healing") this.settledId = id;
    },
  };

  private open({ request: id, timeUs }: { request: number; timeUs: number }): RequestRecord {
    let record = this.requests.get(id);
    if (!record) {
      record = {
        id,
        kind: "client",
        label: 0,
        sentUs: timeUs,
        clientsBefore: this.clients,
        prompt: undefined,
        workers: undefined,
        stays: [],
        errors: [],
        firstFailure: undefined,
      };
      this.requests.set(id, record);
    }
    return record;
  }

  private setStage(request: number, at: Place, stage: Stay["stage"]): void {
    const stay = this.stayOf(request, at);
    if (stay) stay.stage = stage;
  }

  private fail(event: { id: number; request: number; timeUs: number }, failure: Failure): void {
    const record = this.open(event);
    record.firstFailure ??= { eventId: event.id, failure };
    record.errors.push({ eventId: event.id, text: failure.message, fatal: false });
    this.firstFailureId = Math.min(this.firstFailureId, event.id);
  }

  private print(
    event: { id: number; request: number; timeUs: number },
    { message }: Raised,
    fatal: boolean,
  ): void {
    this.open(event).errors.push({ eventId: event.id, text: message, fatal });
  }
}
