import { RequestPool } from "../../../src/memory/request-pool.js";
import { SlotQueue } from "../../../src/memory/slot-queue.js";
import type { Adapter } from "../adapter.js";
import { RECORDED, requestPoolSteps } from "../memory-steps.js";

export const adapter: Adapter = ({ size, pre_alloc_size }) => {
  const slots = new SlotQueue({
    pool: "request",
    size: size + pre_alloc_size,
    first: RECORDED.firstRequestSlot,
  });
  return requestPoolSteps(new RequestPool(slots));
};
