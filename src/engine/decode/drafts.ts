// The slots that a speculative step takes, and the tokens that it yields.
import { ceilToPage } from "../../kernel/pages.js";
import type { Speculation } from "../../scenario/deployment.js";
import type { Rank } from "../rank.js";
import { heldTokens } from "./budget.js";
import type { DecodeReq } from "./queues.js";

/** Slots that are kept cover two steps, because with overlap the committed length is a step behind. */
function lookahead({ draftTokens, keepsSlots }: Speculation): number {
  return keepsSlots ? 2 * draftTokens : draftTokens;
}

/** How many slots each row lacks for the next step. */
export function draftLens(speculation: Speculation, reqs: readonly DecodeReq[]): number[] {
  return reqs.map((req) => Math.max(0, heldTokens(req) + lookahead(speculation) - req.row.length));
}

/** What the memory test demands of each request where it does not count pages; otherwise 0. */
function worstCaseTokens({ config, behaviour }: Rank, { draftTokens, keepsSlots }: Speculation): number {
  if (keepsSlots && behaviour.draftCheckCountsPages) return 0;
  return ceilToPage(draftTokens, config.pageSize) * (keepsSlots ? 2 : 1);
}

/** `new_tokens_required_next_decode`. */
export function draftStepTokens(rank: Rank, speculation: Speculation, reqs: readonly DecodeReq[]): number {
  const tokens = worstCaseTokens(rank, speculation);
  return tokens > 0 ? tokens * reqs.length : rank.memory.tokensForDrafts(reqs, draftLens(speculation, reqs));
}

/** The tokens beyond its own with which a request that runs alone is sure to get a result. */
export function tokensToDraft(rank: Rank, speculation: Speculation): number {
  return (speculation.keepsSlots ? lookahead(speculation) : 0) + worstCaseTokens(rank, speculation);
}

/** The tokens that a step gives the request: whole numbers whose mean is the acceptance length. */
export function acceptDrafts({ acceptLength }: Speculation, req: DecodeReq): number {
  const tokens = Math.floor(req.acceptCredit + acceptLength);
  req.acceptCredit += acceptLength - tokens;
  return Math.max(1, Math.min(tokens, req.maxNewTokens - req.outputLen));
}
