import { SlotQueue } from "../../../src/memory/slot-queue.js";
import type { Adapter } from "../adapter.js";

export const adapter: Adapter = ({ size }) => {
  const slots = new SlotQueue({ pool: "metadata", size });
  return (op, args) => {
    if (op === "alloc") return { out: slots.alloc(0) ?? null, available: slots.available };
    if (op !== "free") throw new Error(`unknown op "${op}"`);
    slots.free(args.index);
    return { available: slots.available };
  };
};
