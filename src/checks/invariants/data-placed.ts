import { nameOf } from "../geometry.js";
import type { Invariant } from "../invariant.js";

export const dataPlaced: Invariant = {
  name: "data-placed",
  meaning: "Transferred data lands at the layer, K or V half, head and position that it was computed for.",
  watch: ({ shadow }, report) => ({
    "write-landed"(event) {
      if (shadow.misplaced)
        report({ event, at: event.to, outcome: "corruption", what: `had ${shadow.misplaced}` });
    },
    read(event) {
      const bad = shadow.badReads.find(({ kind }) => kind === "shifted");
      if (!bad) return;
      const what = `was decoded with another token's ${nameOf(bad.family)} at token ${bad.position} (layer ${bad.layer})`;
      report({ event, at: event.at, outcome: "corruption", what });
    },
  }),
};
