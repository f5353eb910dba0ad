import type { Rows } from "../../events/facts.js";
import type { Rank } from "../rank.js";
import { rowsOf } from "../state-indices.js";
import type { DecodeReq } from "./queues.js";

/** The rows of the prompt that the request's next step attends to. */
export function promptRows({ config, memory }: Rank, req: DecodeReq): Rows[] {
  const to = req.prompt.length;
  const windowFrom = Math.min(to, Math.max(0, req.row.length - config.slidingWindow));
  return rowsOf(config, memory, req, { from: 0, to, windowFrom });
}
