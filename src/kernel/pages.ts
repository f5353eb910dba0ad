/** The pools of one scheduler. */
export type PoolName = "full" | "swa" | "mamba" | "request" | "metadata";

/** Whether a pool counts pages. The others count slots. */
export function isPaged(pool: PoolName): boolean {
  return pool === "full" || pool === "swa";
}

/** SGLang's `kv_to_page_num`. */
export function pageCount(tokens: number, pageSize: number): number {
  return Math.ceil(tokens / pageSize);
}

export function ceilToPage(tokens: number, pageSize: number): number {
  return pageCount(tokens, pageSize) * pageSize;
}

export function floorToPage(tokens: number, pageSize: number): number {
  return Math.floor(tokens / pageSize) * pageSize;
}
