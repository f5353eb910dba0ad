import { isPaged } from "../../kernel/pages.js";
import { nameOf } from "../geometry.js";
import { harmOf, type Invariant } from "../invariant.js";

const HOLDS = {
  unwritten: "was never written",
  junk: "was copied from memory that prefill had not computed",
  foreign: "belongs to another prompt",
};

export const dataComplete: Invariant = {
  name: "data-complete",
  meaning: "Everything that decode reads for a request has been written for that request.",
  watch: ({ shadow }, report) => ({
    read(event) {
      for (const { kind, family, layer, position } of shadow.badReads) {
        if (kind === "shifted" || kind === "misplaced") continue;
        const paged = isPaged(family.pool);
        const where =
          family.pool === "metadata" ? "" : ` (layer ${layer}${paged ? `, from token ${position}` : ""})`;
        const what = `was decoded from ${nameOf(family)} that ${HOLDS[kind]}${where}`;
        report({ event, at: event.at, outcome: harmOf(family), what });
      }
    },
  }),
};
