import { US_PER_S } from "../../kernel/time.js";
import type { Invariant } from "../invariant.js";

/** A scheduler that stands still this long has stopped serving, as far as its clients can tell. */
const LONGEST_BLOCK_US = 10 * US_PER_S;

export const boundedWait: Invariant = {
  name: "bounded-wait",
  meaning: "No request waits for ever and no scheduler step blocks for ever, whatever the peer does.",
  watch: ({ ledger }, report) => ({
    phase(event) {
      if (event.phase !== "settled" && event.phase !== "ended") return;
      // Probes keep coming, so the latest is always on its way somewhere.
      const stuck = ledger.findOpenStay(({ kind }) => kind !== "probe");
      if (!stuck) return;
      const { at, stage } = stuck.stay;
      const what = `stays ${stage === "computing" ? "unfinished" : `in the ${stage} queue`} after every timer has run out`;
      report({ event, at, outcome: "hang", request: stuck.record.id, what });
    },
    blocked(event) {
      if (event.untilUs - event.timeUs <= LONGEST_BLOCK_US) return;
      const what = "was announced on a full socket, and the send stopped the whole scheduler";
      report({ event, at: event.at, outcome: "hang", what });
    },
  }),
};
