import { floorToPage } from "../../kernel/pages.js";
import type { Span } from "../../memory/span.js";
import type { Rank } from "../rank.js";
import { type StateConfig, stateIndices, type StateMemory } from "../state-indices.js";
import type { PrefillReq } from "./prefill-req.js";

/** The pages from the last send up to `endLen`, or undefined if there are none. A partial page waits for the last chunk. */
export function nextChunk(
  config: StateConfig,
  memory: StateMemory,
  req: PrefillReq,
  endLen: number,
  isLast: boolean,
): { pages: Span; state: Span | undefined } | undefined {
  const from = req.sentLen;
  req.sentLen = isLast ? endLen : floorToPage(endLen, config.pageSize);
  if (req.sentLen <= from) return undefined;
  const pages = req.row.slice(from, req.sentLen).toPages(config.pageSize);
  return { pages, state: isLast ? stateIndices(config, memory, req, endLen) : undefined };
}

/** SGLang's `send_kv_chunk`. Sending starts at token 0, so a cached prefix is sent too. */
export function sendKvChunk(rank: Rank, req: PrefillReq, endLen: number, isLast: boolean): void {
  const { config, memory, tracer, place: at } = rank;
  rank.current = req.id;
  const chunk = nextChunk(config, memory, req, endLen, isLast);
  if (!chunk) return;
  const { pages, state } = chunk;
  if (tracer.detailed)
    tracer.emit("chunk-sent", req.id, { at, pages: pages.runs, state: state?.runs, isLast });
  for (const sender of req.senders) sender.send(pages, state);
}
