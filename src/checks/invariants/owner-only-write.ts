import { isPaged } from "../../kernel/pages.js";
import { nameOf } from "../geometry.js";
import type { Invariant } from "../invariant.js";
import { FREE } from "../ownership.js";

export const ownerOnlyWrite: Invariant = {
  name: "owner-only-write",
  meaning: "A write lands only in pages and slots that its own request still holds.",
  watch: ({ shadow, ledger }, report) => ({
    "write-landed"(event) {
      if (!shadow.stray) return;
      const { family, page, owner } = shadow.stray;
      const unit = isPaged(family.pool) ? "page" : "slot";
      const holder =
        owner === FREE ? "it does not hold" : `request ${ledger.stayOf(owner, event.to)?.number} holds`;
      const what = `had ${nameOf(family)} written into ${unit} ${page}, which ${holder}`;
      report({ event, at: event.to, outcome: "corruption", what });
    },
  }),
};
