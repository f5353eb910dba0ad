import { Span } from "../../../src/memory/span.js";
import { Planner } from "../../../src/transfer/planner.js";
import type { Adapter } from "../adapter.js";
import { labelOf } from "../recorded.js";
import { rankOf, rulesOf, triplesOf } from "../transfer-steps.js";

export const adapter: Adapter = (params) => {
  const planner = new Planner(rankOf(params.prefill), rankOf(params.decode), rulesOf(params, "mooncake"));
  function plan(op: string, args: any) {
    if (op === "send_kv") return planner.kv(Span.of(args.src_pages), Span.of(args.dst_pages));
    if (op === "send_state") return planner.state(Span.of(args.src_state), Span.of(args.dst_state));
    return planner.aux(args.src_aux, args.dst_aux);
  }
  return (op, args) => {
    try {
      return { status: 0, blocks: triplesOf(plan(op, args)) };
    } catch (error) {
      return { error: labelOf(error) };
    }
  };
};
