import { NO_REQUEST, type SimEvent } from "../../events/events.js";
import type { Place } from "../../events/facts.js";
import { lastAtMost } from "../../kernel/collections.js";
import { placeNamer } from "../../report/narration.js";
import type { Flight, Journey, Queue, Recording, Station } from "./recording.js";

/** Where everything is at one step of a recording. */
export interface Moment {
  readonly recording: Recording;
  readonly step: number;
  readonly event: SimEvent;
  /** The latest incarnation of each scheduler. */
  readonly stations: readonly Station[];
  /** Requests that are anywhere, oldest first. */
  readonly live: readonly Journey[];
  /** By `Place.id`, in order of entry. */
  readonly queues: ReadonlyMap<number, Partial<Record<Queue, Journey[]>>>;
  readonly underWay: readonly Flight[];
  readonly nameOf: (at: Place) => string;
}

export function momentOf(recording: Recording, step: number): Moment {
  const nameOf = placeNamer(recording.stations.map(({ at }) => ({ type: "started", at })));
  const latest = new Map<string, Station>();
  for (const station of recording.stations)
    if (station.fromStep <= step) latest.set(nameOf(station.at), station);

  const live = recording.journeys.filter(({ firstStep, lastStep }) => firstStep <= step && step <= lastStep);
  const entries: { journey: Journey; place: number; queue: Queue; since: number }[] = [];
  for (const journey of live) {
    const seen: Place[] = [];
    for (let i = journey.moves.length - 1; i >= 0; i--) {
      const { step: since, at, queue } = journey.moves[i];
      if (since > step || seen.includes(at)) continue;
      seen.push(at);
      if (queue) entries.push({ journey, place: at.id, queue, since });
    }
  }
  const queues = new Map<number, Partial<Record<Queue, Journey[]>>>();
  for (const { journey, place, queue } of entries.sort((a, b) => a.since - b.since)) {
    const own = queues.get(place) ?? {};
    queues.set(place, own);
    (own[queue] ??= []).push(journey);
  }

  const underWay = recording.flights.filter(
    (flight) =>
      flight.step <= step &&
      step < Math.min(flight.arrivedStep, flight.finishedStep) &&
      [flight.event.at, flight.event.to].every(({ id }) => step < recording.stations[id].deadStep),
  );
  return {
    recording,
    step,
    event: recording.steps[step],
    stations: [...latest.values()],
    live,
    queues,
    underWay,
    nameOf,
  };
}

/** The scheduler on which a step happens. */
export function actorOf(event: SimEvent): Place | undefined {
  if (event.type === "write-landed" || event.type === "message-delivered") return event.to;
  return "at" in event ? event.at : undefined;
}

function concerns(event: SimEvent, request: number): boolean {
  return event.request === request || (event.type === "decode-batch" && event.requests.includes(request));
}

/** The next step in `direction`, of the followed request if there is one. Undefined at either end. */
export function nextStep(
  { steps }: Recording,
  step: number,
  direction: 1 | -1,
  follow = NO_REQUEST,
): number | undefined {
  for (let next = step + direction; next >= 0 && next < steps.length; next += direction)
    if (follow === NO_REQUEST || concerns(steps[next], follow)) return next;
  return undefined;
}

/** The index of the last flight that has left by `step`, or -1. */
export function lastFlightAt({ flights }: Recording, step: number): number {
  return lastAtMost(flights.length, (i) => flights[i].step, step);
}
