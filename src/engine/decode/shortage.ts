import { SglangError } from "../../kernel/errors.js";
import { failureOf } from "../../transfer/failures.js";
import type { Rank } from "../rank.js";
import { heldTokens } from "./budget.js";
import { draftStepTokens } from "./drafts.js";
import type { DecodeQueues, DecodeReq } from "./queues.js";

/** What becomes of the requests that are taken out of a running batch. */
export interface Retractor {
  /** Called while the request still has its pages. */
  save?(): void;
  retract(req: DecodeReq): void;
  /** As `retract`, for one that was running alone, in a release that does not just fail it. */
  retractLast(req: DecodeReq): void;
}

const OUT_OF_MEMORY = failureOf(
  "memory",
  "retract_decode",
  "Out of memory even after retracting all other requests in the decode batch. Aborting the last request.",
);

function noSpaceLeft(): SglangError {
  const message = "ValueError: Failed to retract any request. No space left for only one request.";
  return new SglangError("allocation", "retract_decode", message, "was running alone, and no page was free");
}

function stepFits(rank: Rank, reqs: readonly DecodeReq[]): boolean {
  const { memory, config } = rank;
  if (config.speculation) return memory.makeRoom(draftStepTokens(rank, config.speculation, reqs));
  return (
    reqs.length * config.pageSize <= memory.availableTokens || memory.makeRoom(memory.tokensForDecode(reqs))
  );
}

/** `check_decode_mem`, then `retract_decode`. The survivors keep the sorted order. Returns whether any was taken out. */
export function retractUntilStepFits(rank: Rank, queues: DecodeQueues, retractor: Retractor): boolean {
  const { config, behaviour, memory, tracer } = rank;
  if (stepFits(rank, queues.running)) return false;
  const running = [...queues.running];
  if (!config.speculation || behaviour.speculationSortsVictims)
    running.sort((a, b) => b.outputLen - a.outputLen || a.inputLen - b.inputLen);
  queues.running = running;
  do {
    const req = running.pop() as DecodeReq;
    const alone = running.length === 0;
    rank.current = req.id;
    if (alone && behaviour.loneRequestRaises) throw noSpaceLeft();
    retractor.save?.();
    if (config.speculation) memory.dropDrafts(req, heldTokens(req));
    memory.release(req, false);
    req.retracted = true;
    req.steps = 0;
    if (req.inStep) req.lastTokenUs = queues.lastTokensUs;
    req.inStep = false;
    tracer.probe(alone ? "lone-request-short-of-memory" : "retraction");
    if (!alone) retractor.retract(req);
    else if (behaviour.retractsLoneRequest) retractor.retractLast(req);
    else rank.answer(req, OUT_OF_MEMORY);
  } while (running.length > 0 && !stepFits(rank, running));
  rank.changes++;
  return true;
}
