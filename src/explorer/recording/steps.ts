import { NO_REQUEST, type SimEvent } from "../../events/events.js";
import { KVPoll, type Place } from "../../events/facts.js";
import { TREE } from "../../memory/pool-watcher.js";

/** An event is a step of its `own`, or is shown with the step `before` or `after` it. */
export type Showing = "own" | "before" | "after";

/** Enough for a sentence, which names three runs and says whether there are more. */
const KEPT_RUNS = 4;

/** Decides which events are steps. A `fine` recording also has those that only a close look needs. */
export class StepFilter {
  private readonly seen = new Set<string>();
  private instantUs = -1;
  private readonly batches = new Map<number, { requests: readonly number[]; steps: number }>();

  constructor(
    private readonly fine: boolean,
    /** Mooncake's writes block, so SGLang has no handle to poll. */
    private readonly hasHandles: (at: Place) => boolean,
  ) {}

  showingOf(event: SimEvent): Showing {
    switch (event.type) {
      case "started":
        return this.once(event, event.timeUs === 0 ? "" : event.at.worker);
      case "moved":
        return event.to === "bootstrap" || event.to === "prealloc" || event.to === "transfer"
          ? "before"
          : "own";
      case "returned":
        if (event.pool === "request") return "own";
        if (event.pool === "full" && event.request === TREE) return this.once(event, event.at.id);
        return event.pool === "metadata" ? "before" : "after";
      case "computed":
        return event.at.side === "decode" ? "after" : "own";
      case "decode-batch":
        return this.fine && this.isMilestone(event.at.id, event.requests) ? "own" : "after";
      case "status":
        return event.status === KVPoll.Failed ? this.once(event, event.at.id) : "after";
      case "called":
        return this.once(event, `${event.at.worker} ${event.point} ${event.ok}`);
      case "message-sent":
        return event.kind === "metadata" ? "before" : this.once(event, `${event.at.id} ${event.kind}`);
      case "message-delivered":
        return this.once(event, `${event.to.id} ${event.kind}`);
      case "write-posted":
      case "write-refused":
        return this.once(event, `${event.at.id} ${event.kind}`);
      case "write-landed":
        return this.once(event, `${event.to.id} ${event.copies[0]?.dst.pool}`);
      case "write-finished":
        return event.ok && !this.fine ? "after" : this.once(event, `${event.ok}`);
      case "handle-checked":
      case "handle-released":
        return this.fine && this.hasHandles(event.at) ? this.once(event, event.at.id) : "after";
      case "caught":
      case "thread-died":
        return this.once(event, event.at.id);
      case "sent":
      case "tokens":
      case "token-steps":
      case "gauges":
      case "step":
      case "taken":
      case "read":
      case "linked":
      case "peer-registered":
      case "decided":
      case "census":
      case "write-planned":
        return "after";
      default:
        return "own";
    }
  }

  /** Ranks that do the same thing at the same instant make one step. */
  private once({ type, request, timeUs }: SimEvent, what: string | number): Showing {
    if (timeUs !== this.instantUs) this.seen.clear();
    this.instantUs = timeUs;
    const key = `${type} ${request} ${what}`;
    if (this.seen.has(key)) return "before";
    this.seen.add(key);
    return "own";
  }

  /** The 1st, 2nd, 4th, 8th... decode step since the batch last changed. */
  private isMilestone(place: number, requests: readonly number[]): boolean {
    let batch = this.batches.get(place);
    if (batch?.requests !== requests) this.batches.set(place, (batch = { requests, steps: 0 }));
    return Number.isInteger(Math.log2(++batch.steps));
  }
}

/** The event without its long lists, which the pools' histories hold better. */
export function trimmed(event: SimEvent): SimEvent {
  switch (event.type) {
    case "announced":
    case "chunk-sent":
      return {
        ...event,
        pages: event.pages.slice(0, 2 * KEPT_RUNS),
        state: event.state?.slice(0, 2 * KEPT_RUNS),
      };
    case "returned":
      return event.request === NO_REQUEST ? { ...event, runs: event.runs.slice(0, 2 * KEPT_RUNS) } : event;
    case "computed":
    case "restored":
      return { ...event, rows: [] };
    case "write-landed":
      return { ...event, copies: event.copies.slice(0, 1) };
    default:
      return event;
  }
}
