import { PagedAllocator } from "../../../src/memory/allocator/paged-allocator.js";
import type { Adapter } from "../adapter.js";
import { poolSteps } from "../memory-steps.js";

export const adapter: Adapter = ({ size, page_size, need_sort }) =>
  poolSteps(new PagedAllocator({ pool: "full", sizeTokens: size, pageSize: page_size, needSort: need_sort }));
