/** The pools of one scheduler. `full` and `swa` count pages; the others count slots. */
export type PoolName = "full" | "swa" | "mamba" | "request" | "metadata";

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
