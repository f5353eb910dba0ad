import type { Observer } from "../../events/events.js";
import type { Write } from "../../transfer/write.js";
import type { Flight, Recording } from "./recording.js";

const KEPT_BLOCKS = 32;

/** Follows messages and writes. Of those that TP ranks send as one step, the first stands for all. */
export function flightObserver({ flights }: Recording, stepOf: () => number): Observer {
  const messages = new Map<number, Flight>();
  const handles = new Map<number, { flight: Flight; endings: number }>();
  let planned: Write | undefined;

  function open(event: Flight["event"], write?: Write): Flight {
    const step = stepOf();
    for (let i = flights.length - 1; flights[i]?.event.timeUs === event.timeUs; i--) {
      const { type, request, kind, at, to } = flights[i].event;
      if (request !== event.request) break;
      if (type === event.type && kind === event.kind && at === event.at && to === event.to) return flights[i];
    }
    const blocks = write && planned ? planned.blocks.length / 3 : 0;
    const never = Infinity;
    const flight = {
      event,
      step,
      arrivedStep: never,
      finishedStep: never,
      releasedStep: never,
      ok: true,
      write,
      blocks,
    };
    flights.push(flight);
    return flight;
  }

  /** A handle is forgotten once it has both finished and been released, in either order. */
  function close(handle: number): Flight | undefined {
    const entry = handles.get(handle);
    if (entry && ++entry.endings === 2) handles.delete(handle);
    return entry?.flight;
  }

  // A flight is under way until its last rank's part has arrived, so each later arrival moves the step on.
  return {
    "write-planned": ({ write }) => (planned = write as Write),
    "message-sent": (event) => messages.set(event.message, open(event)),
    "message-delivered"(event) {
      const flight = messages.get(event.message);
      if (flight) flight.arrivedStep = stepOf();
      messages.delete(event.message);
    },
    fault({ action, point }) {
      const latest = flights.at(-1);
      if (action !== "drop" || latest?.event.kind !== point) return;
      latest.ok = false;
      latest.finishedStep = stepOf();
    },
    "write-posted"(event) {
      const write = planned && { lanes: planned.lanes, blocks: planned.blocks.slice(0, 3 * KEPT_BLOCKS) };
      handles.set(event.handle, { flight: open(event, write), endings: 0 });
    },
    "write-refused"(event) {
      const flight = open(event, planned);
      flight.ok = false;
      flight.finishedStep = flight.step;
    },
    "write-landed"(event) {
      const flight = handles.get(event.handle)?.flight;
      if (flight) flight.arrivedStep = stepOf();
    },
    "write-finished"(event) {
      const flight = close(event.handle);
      if (!flight) return;
      flight.finishedStep = stepOf();
      flight.ok &&= event.ok;
    },
    "handle-released"(event) {
      const flight = close(event.handle);
      if (flight) flight.releasedStep = stepOf();
    },
  };
}
