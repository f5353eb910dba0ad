import { PagedAllocator } from "./paged-allocator.js";
import type { PoolAllocator, PoolOptions } from "./pool-allocator.js";
import { TokenAllocator } from "./token-allocator.js";

export function createPool(options: PoolOptions): PoolAllocator {
  return options.pageSize === 1 ? new TokenAllocator(options) : new PagedAllocator(options);
}
