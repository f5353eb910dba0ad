import { type Invariant, raising } from "../invariant.js";

/** The other kinds of crash have an invariant of their own. */
const UNCONTAINED = new Set(["transport", "mismatch", "other"]);

export const faultContained: Invariant = {
  name: "fault-contained",
  meaning: "Trouble with one request or one peer never kills a scheduler or one of its threads.",
  watch: (_, report) => ({
    crashed(event) {
      if (UNCONTAINED.has(event.error.kind))
        report({ event, at: event.at, outcome: "crash", what: raising(event.error) });
    },
    "thread-died"(event) {
      const what = `${raising(event.error)}, which ended the ${event.thread} thread`;
      report({ event, at: event.at, outcome: "hang", what });
    },
  }),
};
