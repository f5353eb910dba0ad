import type { DecodeScheduler } from "../../../src/engine/decode/scheduler.js";
import type { PrefillScheduler } from "../../../src/engine/prefill/scheduler.js";
import type { Observer } from "../../../src/events/events.js";
import type { Failure, Place } from "../../../src/events/facts.js";
import { promptOf } from "../../../src/kernel/prompt.js";
import type { Adapter } from "../adapter.js";
import { Lockstep } from "../lockstep.js";
import { DENSE, labelOf, serverWith } from "../recorded.js";
import { indicesOf, requestOf } from "../transfer-steps.js";

function reasonOf(failure: Failure | undefined) {
  if (!failure) return "done";
  if (failure.message.startsWith("Decode handshake failed")) return "handshake_failed";
  if (failure.message.startsWith("Decode transfer failed")) return "transfer_failed";
  return failure.kind === "memory" ? "out_of_memory" : "aborted";
}

function configsOf({ page_size: pageSize, prefill, decode }: any) {
  const sizesOf = (side: any) => ({ pageSize, size: side.size, reqSize: side.max_running_requests });
  return {
    prefill: serverWith("prefill", DENSE, sizesOf(prefill), {
      overlap: prefill.overlap,
      radixCache: prefill.radix_cache,
      chunkedPrefillSize: prefill.chunked_prefill_size ?? Infinity,
      maxPrefillTokens: prefill.max_prefill_tokens,
      prefillMaxRequests: prefill.prefill_max_requests ?? Infinity,
    }),
    decode: serverWith(
      "decode",
      DENSE,
      { ...sizesOf(decode), preAllocSize: 2 * decode.max_running_requests },
      {
        overlap: decode.overlap,
        reservedDecodeTokens: decode.reserved_decode_tokens,
        pollingInterval: decode.polling_interval,
      },
    ),
  };
}

export const adapter: Adapter = (params) => {
  let lists: Record<string, Record<string, unknown[]>>;
  const note = ({ side }: Place, list: string, ...entries: unknown[]) =>
    (lists[side][list] ??= []).push(...entries);
  const retracted = new Set<number>();
  const observer: Observer = {
    moved({ at, request, to }) {
      if (to === "transfer") note(at, "admitted", request);
      if (to === "retracted" && retracted.add(request)) note(at, "retracted", request);
      if (to !== "waiting") return;
      note(
        at,
        at.side === "prefill" ? "ready" : retracted.delete(request) ? "resumed" : "transferred",
        request,
      );
    },
    extend: ({ at, request, prefixLen, extendLen }) => note(at, "batch", [request, prefixLen, extendLen]),
    "decode-batch": ({ at, requests }) => note(at, "batch", ...requests),
    "chunk-sent": ({ at, request, pages, isLast }) =>
      note(at, "sent", [request, indicesOf(pages).length, isLast]),
    answered: ({ at, request, failure, outputLen }) =>
      note(at, "finished", [request, reasonOf(failure), ...(at.side === "decode" ? [outputLen] : [])]),
  };
  const lockstep = new Lockstep(configsOf(params), params.write_delay, [observer]);
  const prefill = lockstep.schedulers.prefill as PrefillScheduler;
  const { queues, rank } = lockstep.schedulers.decode as DecodeScheduler;

  return (_, { arrivals = [], abort_prefill = [], abort_decode = [] }) => {
    const adds = arrivals.map(({ id, prompt, max_new_tokens }: any) => {
      const fields = { prompt: promptOf(prompt), maxNewTokens: max_new_tokens, ignoreEos: params.ignore_eos };
      return { request: requestOf(id, 1, fields), abort: false };
    });
    const inputs = (ids: number[]) => [
      ...adds,
      ...ids.map((id) => ({ request: requestOf(id, 1), abort: true })),
    ];
    lists = { prefill: {}, decode: {} };
    try {
      lockstep.round({ prefill: inputs(abort_prefill), decode: inputs(abort_decode) });
    } catch (error) {
      return { error: labelOf(error) };
    }
    const { memory } = prefill.rank;
    return {
      prefill: {
        ...lists.prefill,
        queues: [
          prefill.bootstrap.entries.size,
          prefill.waiting.entries.length,
          prefill.inflight.entries.length,
        ],
        available: memory.availableTokens,
        evictable: params.prefill.radix_cache ? memory.evictableTokens : undefined,
      },
      decode: {
        ...lists.decode,
        queues: [queues.prealloc, queues.transfer, queues.waiting, queues.retracted].map(
          ({ length }) => length,
        ),
        available: rank.memory.availableTokens,
      },
    };
  };
};
