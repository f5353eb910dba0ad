import type { EventOf, Stamp } from "../../events/events.js";
import type { Failure, Place } from "../../events/facts.js";
import { US_PER_S } from "../../kernel/time.js";
import { type Invariant, raising } from "../invariant.js";
import type { RequestRecord } from "../ledger.js";

/** How long after a worker's trouble ends its peers may still be finding out. */
const DETECTION_US = 30 * US_PER_S;

function touches(
  { action, request, scope, untilUs }: EventOf<"fault">,
  { id, sentUs }: RequestRecord,
): boolean {
  // A completion that overtakes its data loses nothing, so it is no reason to fail.
  if (action === "overtake") return false;
  return request === id || untilUs + (scope === "worker" ? DETECTION_US : 0) >= sentUs;
}

export const healthySucceeds: Invariant = {
  name: "healthy-succeeds",
  meaning: "A valid request on healthy, correctly configured servers succeeds.",
  watch({ ledger }, report) {
    const lastWorkUs = new Map<string, number>();

    function excused(record: RequestRecord, failure: Failure, event: Stamp): boolean {
      const kind = failure.peerKind ?? failure.kind;
      if (kind === "invalid" || kind === "mismatch") return true;
      if (ledger.faults.some((fault) => touches(fault, record))) return true;
      if (kind !== "timeout" && kind !== "unavailable") return false;
      // It may have queued behind a request that was waiting out its own timer, or behind honest work.
      if (ledger.faults.length > 0 || ledger.firstFailureId < event.id) return true;
      const workers = record.workers ? Object.values(record.workers) : [...lastWorkUs.keys()];
      const halfwayUs = kind === "timeout" ? (record.sentUs + event.timeUs) / 2 : event.timeUs - DETECTION_US;
      return workers.some((worker) => (lastWorkUs.get(worker) ?? 0) > halfwayUs);
    }

    function judge(event: Stamp & { failure: Failure | undefined; at?: Place }): void {
      const { failure, at } = event;
      const record = failure && ledger.requests.get(event.request);
      // What follows on the other side is a consequence.
      if (!failure || record?.firstFailure?.eventId !== event.id) return;
      if (record.kind === "probe" || record.kind === "canary" || excused(record, failure, event)) return;
      const what =
        failure.kind === "timeout"
          ? "timed out, with no fault and nothing ahead of it"
          : `failed in ${failure.where}, with no fault of its own`;
      report({ event, at, outcome: "failure", what });
    }

    return {
      extend({ at, request, timeUs }) {
        if (ledger.requests.get(request)?.kind !== "probe") lastWorkUs.set(at.worker, timeUs);
      },
      "decode-batch": ({ at, timeUs }) => lastWorkUs.set(at.worker, timeUs),
      answered: judge,
      completed: judge,
      crashed(event) {
        if (event.error.kind === "device")
          report({ event, at: event.at, outcome: "crash", what: raising(event.error) });
      },
    };
  },
};
