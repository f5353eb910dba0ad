import type { Backend } from "../../src/catalog/behaviour.js";
import { Tracer } from "../../src/events/tracer.js";
import { Kernel } from "../../src/kernel/kernel.js";
import { promptOf } from "../../src/kernel/prompt.js";
import { Span } from "../../src/memory/span.js";
import { newRequest } from "../../src/network/request.js";
import { Endpoint } from "../../src/network/transport.js";
import type { ServerConfig } from "../../src/scenario/deployment.js";
import type { RankContext } from "../../src/transfer/context.js";
import { type Buffer, Layout } from "../../src/transfer/layout.js";
import { descriptorsOf, type Write } from "../../src/transfer/write.js";
import { DENSE, recorded, serverWith } from "./recorded.js";

const ignore = () => {};

export const spanOf = (indices: number[] | undefined) => indices && Span.of(indices);
export const indicesOf = (runs: readonly number[]) =>
  runs.flatMap((start, i) => (i % 2 === 0 ? Span.range(start, runs[i + 1]).toArray() : []));
export const triplesOf = (write: Write) =>
  [...descriptorsOf(write)].map(({ srcAddress, dstAddress, length }) => [srcAddress, dstAddress, length]);

export function requestOf(id: number, length: number, fields = {}) {
  const prompt = promptOf([[id, length]]);
  return newRequest({
    id,
    kind: "client",
    prompt,
    maxNewTokens: 1,
    room: id + 1,
    bootstrapHost: "prefill",
    ...fields,
  });
}

/** Neighbouring buffers of one size become layers of one family, as in a real layout. */
function buffersOf(triples: number[][], pool: string): Buffer[] {
  const buffers: Buffer[] = [];
  for (const [address, length, itemLen] of triples) {
    const last = buffers.at(-1);
    const same = last?.itemLen === itemLen && last.length === length;
    const family: any = same ? last.family : { pool, rowBytes: itemLen, blockBytes: [itemLen] };
    buffers.push({ address, length, itemLen, family, layer: buffers.length });
  }
  return buffers;
}

export function rankOf(side: any) {
  const [kv, state, aux] = [
    buffersOf(side.kv, "full"),
    buffersOf(side.state, "swa"),
    buffersOf(side.aux, "metadata"),
  ];
  return {
    layout: new Layout(kv, state, aux, side.start_layer ?? 0),
    tpSize: side.tp_size,
    tpRank: side.tp_rank,
  };
}

export function rulesOf(params: any, backend: Backend) {
  const { is_mla: isMla, state_type: stateType, page_size: pageSize, total_kv_heads: totalKvHeads } = params;
  return { backend, behaviour: recorded(backend).transfer, isMla, stateType, pageSize, totalKvHeads };
}

/** A rank with nobody around it: whatever it sends goes nowhere. */
export function loneRank(settings: Partial<ServerConfig>, tpRank = 0, ppRank = 0): [RankContext, Endpoint] {
  const kernel = new Kernel();
  const config = serverWith("prefill", DENSE, { pageSize: 1, size: 64, reqSize: 1 }, settings);
  const transport = { send: ignore, write: ignore, reach: ignore, writableUs: () => 0, call: () => true };
  const loop = { wake: ignore, block: ignore };
  const place = { id: 0, worker: "prefill", side: "prefill", dpRank: 0, ppRank, loop: 0 } as const;
  const context = { kernel, tracer: new Tracer(kernel, []), transport, directory: new Map(), config, loop };
  return [context, new Endpoint(place, tpRank, 0)];
}
