import { type Invariant, raising } from "../invariant.js";

export const admissionSound: Invariant = {
  name: "admission-sound",
  meaning: "If admission accepts a request, its allocation succeeds.",
  watch: (_, report) => ({
    crashed(event) {
      if (event.error.kind === "allocation")
        report({ event, at: event.at, outcome: "crash", what: raising(event.error) });
    },
  }),
};
