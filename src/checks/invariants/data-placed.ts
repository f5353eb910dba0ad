import { nameOf } from "../geometry.js";
import { harmOf, type Invariant } from "../invariant.js";

export const dataPlaced: Invariant = {
  name: "data-placed",
  meaning: "Transferred data lands at the layer, K or V half, head and position that it was computed for.",
  watch: ({ shadow }, report) => ({
    "write-landed"(event) {
      if (shadow.misplaced)
        report({ event, at: event.to, outcome: "corruption", what: `had ${shadow.misplaced}` });
    },
    read(event) {
      for (const { kind, family, position, layer } of shadow.badReads) {
        if (kind !== "shifted") continue;
        const what = `was decoded with another token's ${nameOf(family)} at token ${position} (layer ${layer})`;
        report({ event, at: event.at, outcome: harmOf(family), what });
      }
    },
  }),
};
