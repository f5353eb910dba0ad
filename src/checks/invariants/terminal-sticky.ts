import { KVPoll } from "../../events/facts.js";
import type { Invariant } from "../invariant.js";

const NAMES = Object.keys(KVPoll);

export const terminalSticky: Invariant = {
  name: "terminal-sticky",
  meaning: "A request that is marked failed never returns to a live or successful state.",
  watch(_, report) {
    const failed = new Set<string>();
    return {
      status(event) {
        const { at, tpRank, room, status } = event;
        if (failed.size === 0 && status !== KVPoll.Failed) return;
        const key = `${at.id} ${tpRank} ${room}`;
        if (status === KVPoll.Failed) failed.add(key);
        else if (failed.delete(key) && status !== undefined) {
          report({
            event,
            at,
            outcome: "delay",
            what: `went from Failed back to ${NAMES[status]} in the status table`,
          });
        }
      },
    };
  },
};
