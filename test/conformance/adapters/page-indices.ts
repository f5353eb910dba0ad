import { pageCount } from "../../../src/kernel/pages.js";
import { Span } from "../../../src/memory/span.js";
import type { Adapter } from "../adapter.js";

export const adapter: Adapter =
  ({ page_size }) =>
  (op, args) => {
    if (op === "kv_to_page_indices") return Span.of(args.kv_indices).toPages(page_size).toArray();
    if (op === "kv_to_page_num") return pageCount(args.n, page_size);
    throw new Error(`unknown op "${op}"`);
  };
