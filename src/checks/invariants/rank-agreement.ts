import type { Invariant } from "../invariant.js";

export const rankAgreement: Invariant = {
  name: "rank-agreement",
  meaning: "All ranks of a server hold the same queues and make the same decision about each request.",
  watch: (_, report) => ({
    decided(event) {
      const other = event.decisions.find((decision) => decision !== event.decisions[0]);
      if (other === undefined) return;
      const what = `split the ranks in ${event.where}: one ${event.decisions[0]}, and another ${other}`;
      report({ event, at: event.at, outcome: "hang", what });
    },
  }),
};
