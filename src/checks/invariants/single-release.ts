import type { Invariant } from "../invariant.js";
import { FREE } from "../ownership.js";

export const singleRelease: Invariant = {
  name: "single-release",
  meaning: "A page or slot is released once, by its holder.",
  watch: ({ ledger, ownership }, report) => ({
    taken(event) {
      if (!ownership.misuse) return;
      const { page, by } = ownership.misuse;
      const what = `was given index ${page} of the ${event.pool} pool, which was still held`;
      report({ event, at: event.at, outcome: "corruption", what, request: by });
    },
    returned(event) {
      if (!ownership.misuse) return;
      const { page, owner } = ownership.misuse;
      // What enters the prefix tree changes hands without passing through an allocator.
      const shared =
        ledger.factsOf(event.at).radixCache && event.pool !== "request" && event.pool !== "metadata";
      if (shared && owner !== FREE) return;
      const what = `released index ${page} of the ${event.pool} pool, which ${owner === FREE ? "was free" : "another request held"}`;
      report({ event, at: event.at, outcome: "corruption", what });
    },
  }),
};
