import type { Rows } from "../events/facts.js";
import { floorToPage } from "../kernel/pages.js";
import type { KvHolder } from "../memory/kv-holder.js";
import type { KvMemory } from "../memory/kv-memory.js";
import { Span } from "../memory/span.js";
import type { ServerConfig } from "../scenario/deployment.js";

export type StateConfig = Pick<ServerConfig, "stateType" | "pageSize" | "slidingWindow">;
export type StateMemory = Pick<KvMemory, "windowSlots" | "mambaIndexOf">;

/** The side-pool items that travel with the last chunk of the first `length` tokens. Both sides work them out alike. */
export function stateIndices(
  config: StateConfig,
  memory: StateMemory,
  req: KvHolder,
  length: number,
): Span | undefined {
  const { stateType, pageSize, slidingWindow } = config;
  switch (stateType) {
    case "none":
      return undefined;
    case "mamba":
      return Span.range(memory.mambaIndexOf(req), 1);
    case "nsa":
      return req.row.slice(0, length).toPages(pageSize);
    case "swa": {
      const start = floorToPage(Math.max(0, length - slidingWindow), pageSize);
      return memory.windowSlots(req.row.slice(start, length)).toPages(pageSize);
    }
  }
}

/** The rows, in every pool, that hold positions `from` to `to`. The SWA pool's begin at `windowFrom`. */
export function rowsOf(
  { stateType }: StateConfig,
  memory: StateMemory,
  req: KvHolder,
  { from, to, windowFrom }: { from: number; to: number; windowFrom: number },
): Rows[] {
  const rows: Rows[] = [{ pool: "full", runs: req.row.slice(from, to).runs, position: from }];
  if (stateType === "mamba") rows.push({ pool: "mamba", runs: [req.mambaSlot, 1], position: to - 1 });
  if (stateType === "swa") {
    rows.push({
      pool: "swa",
      runs: memory.windowSlots(req.row.slice(windowFrom, to)).runs,
      position: windowFrom,
    });
  }
  return rows;
}
