import { SwaAllocator } from "../../../src/memory/allocator/swa-allocator.js";
import { Span } from "../../../src/memory/span.js";
import type { Adapter } from "../adapter.js";
import { allocatorStep, grown, listsOf, RECORDED } from "../memory-steps.js";

export const adapter: Adapter = ({ size, size_swa, page_size, need_sort }) => {
  const allocator = new SwaAllocator({
    fullTokens: size,
    swaTokens: size_swa,
    pageSize: page_size,
    needSort: need_sort,
    behaviour: RECORDED,
  });
  const translate = (slots: number[]) => allocator.mapping.translate(Span.of(slots)).toArray();

  return (op, args) => {
    if (op === "translate") return translate(args.indices);
    if (op === "state") {
      const mapping = translate([...Span.range(0, size + page_size).toArray(), -1]);
      return { full: listsOf(allocator.full), swa: listsOf(allocator.swa), mapping };
    }
    let out;
    if (op === "alloc") out = grown([0], [-1], (sequences) => allocator.allocExtend(sequences, [args.n]));
    else if (op === "free_swa") allocator.freeSwa(Span.of(args.indices), 0);
    else out = allocatorStep(allocator, op, args);
    return {
      out,
      swa: out && translate(out),
      available: allocator.availableTokens,
      full_available: allocator.full.availableTokens,
      swa_available: allocator.swa.availableTokens,
    };
  };
};
