import type { Invariant } from "../invariant.js";

export const recovers: Invariant = {
  name: "recovers",
  meaning: "Once a fault or restart is over, new requests succeed without restarting anything else.",
  watch: ({ ledger }, report) => ({
    answered(event) {
      const { failure, at } = event;
      const record = failure && ledger.requests.get(event.request);
      if (!failure || record?.kind !== "canary" || record.firstFailure?.eventId !== event.id) return;
      if (failure.kind === "invalid" || failure.kind === "mismatch") return;
      report({
        event,
        at,
        outcome: "failure",
        what: `failed in ${failure.where}, after every fault had ended`,
      });
    },
  }),
};
