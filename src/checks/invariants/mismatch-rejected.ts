import type { EventOf } from "../../events/events.js";
import type { SchedulerFacts } from "../../events/facts.js";
import type { Invariant, Outcome } from "../invariant.js";

/** The bytes of one page of one layer, over all ranks. */
function pageBytes({ families, pageSize }: SchedulerFacts): number {
  const kv = families.find(({ pool }) => pool === "full");
  return kv ? kv.rowBytes * kv.shards * pageSize : 0;
}

export const mismatchRejected: Invariant = {
  name: "mismatch-rejected",
  meaning: "An incompatible pair of servers is refused at the handshake, before any KV is computed or sent.",
  watch({ ledger }, report) {
    const late = (outcome: Outcome) => (event: EventOf<"crashed" | "caught" | "thread-died">) => {
      if (event.error.kind !== "mismatch" || event.at.side !== "prefill") return;
      const what = `was computed, and only then did ${event.error.where} find that the two sides do not match`;
      report({ event, at: event.at, outcome, what });
    };
    return {
      "write-posted"(event) {
        if (event.kind !== "kv") return;
        const [src, dst] = [pageBytes(ledger.factsOf(event.at)), pageBytes(ledger.factsOf(event.to))];
        if (src === dst) return;
        const what = `was sent from pages of ${src} bytes to pages of ${dst} bytes`;
        report({ event, at: event.at, outcome: "corruption", what });
      },
      crashed: late("crash"),
      caught: late("failure"),
      "thread-died": late("hang"),
    };
  },
};
