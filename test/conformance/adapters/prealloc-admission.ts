import { Budget } from "../../../src/engine/decode/budget.js";
import type { DecodeReq } from "../../../src/engine/decode/queues.js";
import type { DecodeScheduler } from "../../../src/engine/decode/scheduler.js";
import { takeById } from "../../../src/engine/req.js";
import { KVPoll } from "../../../src/events/facts.js";
import { FakeTransfer } from "../../../src/transfer/fake.js";
import type { Adapter } from "../adapter.js";
import { Lockstep } from "../lockstep.js";
import { DENSE, labelOf, serverWith } from "../recorded.js";
import { requestOf } from "../transfer-steps.js";

function modelOf({ state_type, window }: any) {
  if (state_type === "swa")
    return { ...DENSE, kind: "swa", swa_layers: 1, swa_kv_heads: 1, swa_head_dim: 1, window };
  const linear = {
    linear_key_heads: 1,
    linear_value_heads: 1,
    linear_key_dim: 1,
    linear_value_dim: 1,
    conv_kernel: 2,
  };
  return state_type === "mamba" ? { ...DENSE, kind: "mamba", linear_layers: 1, ...linear } : DENSE;
}

/** The vectors script each handshake's outcome and read what is announced. */
class ScriptedReceiver extends FakeTransfer {
  status: KVPoll = KVPoll.Bootstrapping;
  announced: unknown;

  override poll() {
    return this.status;
  }

  override sendMetadata(...[pages, metadata, state]: any[]) {
    this.announced = { metadata, pages: pages.toArray(), state: state?.toArray() ?? null };
  }
}

export const adapter: Adapter = (params) => {
  const sizes = {
    pageSize: params.page_size,
    size: params.size,
    sizeSwa: params.size_swa,
    reqSize: params.req_size,
    preAllocSize: params.pre_alloc_size,
    metadataSize: params.metadata_size,
    mambaSize: params.mamba_size,
  };
  // These vectors enter at the queue, past the scheduler's own length limits.
  const config = serverWith("decode", modelOf(params), sizes, {
    reservedDecodeTokens: params.reserved_decode_tokens,
    clipMaxNewTokens: params.clip_max_new_tokens,
    maxReqLen: Infinity,
  });
  const scheduler = new Lockstep({ prefill: config, decode: config }, 0).schedulers.decode as DecodeScheduler;
  const { queues, prealloc, retraction, rank } = scheduler;
  const { memory } = rank;
  const reqs = new Map<number, DecodeReq>();
  const receiverOf = (req: DecodeReq) => req.receivers[0] as ScriptedReceiver;
  const counts = () => ({
    available: memory.availableTokens,
    req_available: memory.freeRequestSlots,
    metadata_available: memory.metadata.available,
  });

  function pop() {
    const [before, held] = [[...queues.prealloc], queues.transfer.length];
    prealloc.pollHandshakes();
    prealloc.admit();
    return {
      admitted: queues.transfer
        .slice(held)
        .map((req) => ({ id: req.id, slot: req.requestSlot, ...(receiverOf(req).announced as object) })),
      failed: before.filter(({ answered }) => answered).map(({ id }) => id),
      queue: queues.prealloc.map(({ id }) => id),
    };
  }

  function resume() {
    const held = queues.waiting.length;
    retraction.resume();
    const describe = ({ id, requestSlot, row }: DecodeReq) => ({
      id,
      slot: requestSlot,
      pages: row.toPages(config.pageSize).toArray(),
    });
    return { resumed: queues.waiting.slice(held).map(describe) };
  }

  function attempt(act: () => object) {
    try {
      return { ...act(), ...counts() };
    } catch (error) {
      return { error: labelOf(error) };
    }
  }

  return (op, args) => {
    const req = reqs.get(args.id)!;
    switch (op) {
      case "add": {
        const fields = { maxNewTokens: args.max_new_tokens, bootstrapHost: undefined };
        scheduler["add"](requestOf(args.id, args.input_len, fields));
        const added = queues.prealloc.find(({ id }) => id === args.id);
        if (added) reqs.set(args.id, Object.assign(added, { receivers: [new ScriptedReceiver()] }));
        return added !== undefined;
      }
      case "handshake":
        receiverOf(req).status = args.ok ? KVPoll.WaitingForInput : KVPoll.Failed;
        return null;
      case "pop":
        return { budget: new Budget(rank, queues, "admit").tokens, ...attempt(pop) };
      case "resume":
        return attempt(resume);
      case "transferred":
        memory.metadata.free(req.metadataSlot);
        req.outputLen = 1;
        queues.waiting.push(takeById(queues.transfer, req.id)!);
        return null;
      case "run":
        queues.running = [...queues.running, takeById(queues.waiting, req.id)!];
        return null;
      case "decode":
        for (let i = 0; i < args.n; i++, req.outputLen++) memory.allocForDecode([req]);
        return { out: req.row.slice(req.row.length - args.n).toArray(), ...counts() };
      default:
        memory.release(req, false);
        queues.running = queues.running.filter((other) => other !== req);
        if (op === "retract") queues.retracted.push(req);
        return counts();
    }
  };
};
