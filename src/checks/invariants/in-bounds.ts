import type { EventOf } from "../../events/events.js";
import { nameOf } from "../geometry.js";
import { type Invariant, type Outcome, raising } from "../invariant.js";

export const inBounds: Invariant = {
  name: "in-bounds",
  meaning:
    "Indices stay inside their tables, descriptors inside registered regions, and paired lists have equal lengths.",
  watch(_, report) {
    const raised = (outcome: Outcome) => (event: EventOf<"crashed" | "caught" | "thread-died">) => {
      if (event.error.kind === "index") report({ event, at: event.at, outcome, what: raising(event.error) });
    };
    return {
      "write-refused"(event) {
        const { family, side, layer, page, overrunBytes } = event;
        const what =
          `got a descriptor for ${nameOf(family)} page ${page} that ends ${overrunBytes.toLocaleString("en-US")} bytes ` +
          `past the region that ${side} registered for layer ${layer}`;
        report({ event, at: event.at, outcome: "failure", what });
      },
      crashed: raised("crash"),
      caught: raised("failure"),
      "thread-died": raised("hang"),
    };
  },
};
