import { Span } from "../../../src/memory/span.js";
import { groupContiguous } from "../../../src/transfer/blocks.js";
import type { Adapter } from "../adapter.js";

export const adapter: Adapter = () => (_, args) => {
  const blocks = groupContiguous(Span.of(args.src), Span.of(args.dst));
  const runs = (side: number) =>
    blocks.flatMap((first, i) => (i % 3 === side ? [Span.range(first, blocks[i - side + 2]).toArray()] : []));
  return { src: runs(0), dst: runs(1) };
};
