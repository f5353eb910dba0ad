import type { Sender } from "../../transfer/parties.js";
import { Req } from "../req.js";

export class PrefillReq extends Req {
  /** One per TP rank. */
  senders: Sender[] = [];
  /** Position in arrival order. */
  order = 0;
  /** SGLang's `start_send_idx`. */
  sentLen = 0;
  /** How many batches it has been in. */
  extendBatches = 0;
}

/** One request's part of a batch. */
export interface Extend {
  readonly req: PrefillReq;
  /** Cached tokens and earlier chunks. */
  readonly prefixLen: number;
  readonly extendLen: number;
  readonly isFinal: boolean;
}
