import { isPaged } from "../../kernel/pages.js";
import { type Invariant, raising } from "../invariant.js";

export const noLeak: Invariant = {
  name: "no-leak",
  meaning: "Once all requests have ended, every pool is full again and every per-request table is empty.",
  watch({ ledger, ownership }, report) {
    const unfinished = new Map<number, number>();
    return {
      "write-posted": ({ handle, request }) => unfinished.set(handle, request),
      "write-finished": ({ handle }) => unfinished.delete(handle),
      crashed(event) {
        if (event.error.kind === "leak")
          report({ event, at: event.at, outcome: "crash", what: raising(event.error) });
      },
      census(event) {
        const { at, pools, tableEntries, heldBack } = event;
        // A request that never ends is bounded-wait's to report.
        if (ledger.findOpenStay((_, stay) => stay.at === at)) return;
        const writing = new Set(unfinished.values());
        if (heldBack.length > 0 && heldBack.every((request) => writing.has(request))) return;
        for (const { pool, cached } of pools) {
          const { held, owners } = ownership.of(at, pool);
          if (held <= cached) continue;
          const what = `left ${held - cached} of the ${pool} pool's ${isPaged(pool) ? "pages" : "slots"} held`;
          return report({
            event,
            at,
            outcome: "leak",
            what,
            request: owners.find((owner) => owner >= 0),
          });
        }
        if (tableEntries === 0) return;
        const what = `kept ${tableEntries} ${tableEntries === 1 ? "entry" : "entries"} in its per-room tables after every request had ended`;
        report({ event, at, outcome: "note", what });
      },
    };
  },
};
