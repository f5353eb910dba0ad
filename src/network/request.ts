import type { RequestKind } from "../events/facts.js";
import type { Prompt } from "../kernel/prompt.js";
import type { FaultList } from "./faults.js";

/** The body that the router posts to both sides. */
export interface Request {
  /** Unique in a run. A retry has a new one. */
  readonly id: number;
  readonly kind: RequestKind;
  readonly prompt: Prompt;
  readonly maxNewTokens: number;
  readonly ignoreEos: boolean;
  readonly room: number;
  /** The prefill worker's bootstrap address. Absent selects the fake transfer, as host 2.2.2.2 does. */
  readonly bootstrapHost: string | undefined;
  readonly routedDpRank: number | undefined;
  readonly prefillDpRank: number | undefined;
  readonly grammarError: boolean;
  readonly faults: FaultList | undefined;
}

/** A request with every optional field at its default. */
export function newRequest(
  fields: Pick<Request, "id" | "kind" | "prompt" | "maxNewTokens" | "room"> & Partial<Request>,
): Request {
  return {
    id: fields.id,
    kind: fields.kind,
    prompt: fields.prompt,
    maxNewTokens: fields.maxNewTokens,
    ignoreEos: fields.ignoreEos ?? true,
    room: fields.room,
    bootstrapHost: fields.bootstrapHost,
    routedDpRank: fields.routedDpRank,
    prefillDpRank: fields.prefillDpRank,
    grammarError: fields.grammarError ?? false,
    faults: fields.faults,
  };
}
