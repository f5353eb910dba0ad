import { TokenAllocator } from "../../../src/memory/allocator/token-allocator.js";
import type { Adapter } from "../adapter.js";
import { poolSteps } from "../memory-steps.js";

export const adapter: Adapter = ({ size, need_sort }) =>
  poolSteps(new TokenAllocator({ pool: "full", sizeTokens: size, needSort: need_sort }));
