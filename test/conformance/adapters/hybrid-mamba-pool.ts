import { SglangError } from "../../../src/kernel/errors.js";
import { MambaPool } from "../../../src/memory/mamba-pool.js";
import { RequestPool } from "../../../src/memory/request-pool.js";
import { SlotQueue } from "../../../src/memory/slot-queue.js";
import { allocatedMambaSlots } from "../../../src/scenario/pools.js";
import type { Adapter } from "../adapter.js";
import { RECORDED, requestPoolSteps } from "../memory-steps.js";
import { recorded } from "../recorded.js";

const ERRORS: Record<string, string> = {
  allocation: "mamba_exhausted",
  index: "mapping_index_out_of_bounds",
};

export const adapter: Adapter = ({ kind, size, pre_alloc_size, mamba_size, extra_buffer, overlap }) => {
  const role = kind === "decode" ? "decode" : "prefill";
  const requestSlots = size + pre_alloc_size;
  const mambaSlots = allocatedMambaSlots(
    { role, behaviour: recorded("nixl") },
    mamba_size ?? Infinity,
    requestSlots,
  );
  const apply = requestPoolSteps(
    new RequestPool(
      new SlotQueue({ pool: "request", size: requestSlots, first: RECORDED.firstRequestSlot }),
      new MambaPool({ role, mambaSlots, mambaMapRows: mambaSlots, mambaExtraBuffer: extra_buffer, overlap }),
    ),
  );
  return (op, args) => {
    try {
      return apply(op, args);
    } catch (error) {
      if (error instanceof SglangError && error.kind in ERRORS) return { error: ERRORS[error.kind] };
      throw error;
    }
  };
};
