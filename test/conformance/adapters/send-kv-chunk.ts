import { nextChunk } from "../../../src/engine/prefill/chunks.js";
import { PrefillReq } from "../../../src/engine/prefill/prefill-req.js";
import { pageCount } from "../../../src/kernel/pages.js";
import { Span } from "../../../src/memory/span.js";
import { Layout } from "../../../src/transfer/layout.js";
import { NixlManager } from "../../../src/transfer/nixl.js";
import type { Chunk } from "../../../src/transfer/prefill-manager.js";
import { KVSender } from "../../../src/transfer/sender.js";
import type { Adapter } from "../adapter.js";
import { loneRank, requestOf } from "../transfer-steps.js";

export const adapter: Adapter = (params) => {
  const config = { stateType: params.state_type, pageSize: params.page_size, slidingWindow: params.window };
  const memory = {
    windowSlots: (slots: Span) =>
      Span.of(slots.toArray().map((slot) => params.swa_slots[params.token_slots.indexOf(slot)])),
    mambaIndexOf: () => params.mamba_index,
  };
  const req = new PrefillReq(requestOf(0, params.input_len), 0);
  req.row = Span.of(params.token_slots);
  const manager = new NixlManager(...loneRank({}), new Layout([], [], [], 0));
  const sent: Chunk[] = [];
  manager.transmit = (chunk) => void sent.push(chunk);
  const sender = new KVSender(manager, req.request, () => {});
  sender.init(pageCount(params.input_len, params.page_size), 0);

  return (_, { fill_len, last_chunk, end_idx }) => {
    const next = nextChunk(config, memory, req, end_idx ?? Math.min(fill_len, params.input_len), last_chunk);
    if (next) sender.send(next.pages, next.state);
    const chunk = sent.pop();
    return {
      start_send_idx: req.sentLen,
      sent: chunk
        ? {
            pages: chunk.pages.toArray(),
            dst_range: [chunk.firstPage, chunk.firstPage + chunk.pages.length],
            chunk_id: chunk.id,
            is_last: chunk.isLast,
            state: chunk.state?.toArray() ?? null,
          }
        : null,
    };
  };
};
