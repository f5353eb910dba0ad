import type { Place } from "../../events/facts.js";
import type { Invariant } from "../invariant.js";

const MAX_TP_SIZE = 2 ** 10;

function rankKey(at: Place, tpRank: number): number {
  return at.id * MAX_TP_SIZE + tpRank;
}

export const handleValid: Invariant = {
  name: "handle-valid",
  meaning: "A transfer names a registered peer, and each handle is released once and not used afterwards.",
  watch({ ledger }, report) {
    const peers = new Map<number, Set<number>>();
    const open = new Map<number, { at: Place; request: number }>();
    return {
      "peer-registered"({ at, tpRank, peer, peerTpRank }) {
        const known = peers.get(rankKey(at, tpRank)) ?? new Set();
        peers.set(rankKey(at, tpRank), known.add(rankKey(peer, peerTpRank)));
      },
      "write-posted"(event) {
        const { at, tpRank, to, toTpRank, handle, request } = event;
        open.set(handle, { at, request });
        if (peers.get(rankKey(at, tpRank))?.has(rankKey(to, toTpRank))) return;
        report({ event, at, outcome: "failure", what: "was written to a peer that had not registered" });
      },
      "handle-checked"(event) {
        if (!open.has(event.handle))
          report({ event, at: event.at, outcome: "crash", what: "had a handle used after its release" });
      },
      "handle-released"(event) {
        if (!open.delete(event.handle))
          report({ event, at: event.at, outcome: "crash", what: "had a handle released twice" });
      },
      census(event) {
        for (const { at, request } of open.values()) {
          if (at !== event.at || ledger.stayOf(request, at)?.open || event.heldBack.includes(request))
            continue;
          return report({
            event,
            at,
            request,
            outcome: "leak",
            what: "left a transfer handle that was never released",
          });
        }
      },
    };
  },
};
