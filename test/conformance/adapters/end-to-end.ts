import type { Observer } from "../../../src/events/events.js";
import type { Adapter } from "../adapter.js";
import { Lockstep } from "../lockstep.js";
import { labelOf, serverWith } from "../recorded.js";
import { indicesOf, requestOf } from "../transfer-steps.js";

const MOST_ROUNDS = 100_000;

export const adapter: Adapter = (params) => {
  const sizes = {
    pageSize: params.page_size,
    size: params.size,
    sizeSwa: params.size_swa,
    reqSize: params.req_size,
    mambaSize: params.mamba_size,
  };
  const settings = {
    overlap: false,
    radixCache: false,
    chunkedPrefillSize: params.chunked_prefill_size,
    reservedDecodeTokens: params.reserved_decode_tokens,
  };
  const prefill = serverWith("prefill", params.model, sizes, settings);
  const decode = serverWith(
    "decode",
    params.model,
    { ...sizes, preAllocSize: params.pre_alloc_size },
    settings,
  );

  let [chunks, unsent, dstState, refused, open, id] = [
    [] as unknown[],
    [] as number[],
    [] as number[],
    "",
    0,
    0,
  ];
  const observer: Observer = {
    announced({ pages, state }) {
      unsent = indicesOf(pages);
      dstState = indicesOf(state ?? []);
    },
    "chunk-sent"({ pages, state }) {
      const src_pages = indicesOf(pages);
      const states = state && { src_state: indicesOf(state), dst_state: dstState };
      chunks.push({ src_pages, dst_pages: unsent.splice(0, src_pages.length), ...states });
    },
    "write-refused": ({ kind }) => (refused = `_${kind}`),
    answered: () => open--,
  };
  const lockstep = new Lockstep({ prefill, decode }, 0, [observer]);

  return (op, args) => {
    const probing = op === "decode_health_check";
    const fields = probing
      ? { kind: "probe", bootstrapHost: undefined }
      : { maxNewTokens: args.max_new_tokens };
    const input = [{ request: requestOf(id++, args.input_len ?? 1, fields), abort: false }];
    [chunks, open] = [[], probing ? 1 : 2];
    try {
      lockstep.round({ prefill: probing ? [] : input, decode: input });
      // The last round lets the finished request leave the running batch.
      for (let round = 0; open > 0 && round < MOST_ROUNDS; round++) lockstep.round();
      lockstep.round();
      return { chunks, error: open === 0 ? null : "stuck" };
    } catch (error) {
      return { chunks, error: labelOf(error) + refused };
    }
  };
};
