import { produce } from "immer";
import catalogue from "../../models/sglang/workarounds.json" with { type: "json" };
import { type Backend, findDefect, isPresent, rangeOf } from "../catalog/defects.js";
import { flagByDest } from "../catalog/flags.js";
import { findRelease } from "../catalog/releases.js";
import { compact } from "../kernel/collections.js";
import { resolve } from "../scenario/resolve.js";
import type { FlagValue, Scenario } from "../scenario/scenario.js";

/** Flags to set, or to copy from the other side, on one side or both. */
interface Edit {
  side?: string;
  flags?: Partial<Record<string, FlagValue>>;
  copy?: string[];
}

export interface Workaround {
  /** As the user would make the change. */
  readonly text: string;
  readonly isUpgrade: boolean;
  apply(scenario: Scenario): Scenario;
}

const EDITS: Partial<Record<string, Edit[]>> = catalogue;
const OTHER_BACKEND: Partial<Record<Backend, Backend>> = { nixl: "mooncake", mooncake: "nixl" };

function spell([dest, value]: [string, FlagValue | undefined]): string {
  const name = flagByDest(dest)?.name ?? dest;
  return value === undefined ? `no ${name}` : value === true ? name : `${name} ${String(value)}`;
}

function candidateOf({ side, flags, copy = [] }: Edit, { servers }: Scenario): Workaround | undefined {
  const other = servers.find(({ role }) => role !== side)?.flags;
  const wanted = [
    ...Object.entries(flags ?? {}),
    ...copy.map((dest): [string, FlagValue | undefined] => [dest, other?.[dest]]),
  ];
  const edited = ({ role }: { role: string }): boolean => role === (side ?? role);
  const changes = wanted.filter(([dest, value]) =>
    servers.some((server) => edited(server) && server.flags?.[dest] !== value),
  );
  if (changes.length === 0) return undefined;
  return {
    text: `${changes.map(spell).join(" ")} on ${side ?? "both sides"}`,
    isUpgrade: false,
    apply: (scenario) =>
      produce(scenario, (draft) => {
        for (const server of draft.servers.filter(edited)) {
          const next: Record<string, FlagValue | undefined> = {
            ...server.flags,
            ...Object.fromEntries(changes),
          };
          Object.assign(server, { flags: compact(next) });
        }
      }),
  };
}

/** Changes that might get round a defect, those that need no upgrade first. None is known to until it is simulated. */
export function candidatesFor(id: string, scenario: Scenario): Workaround[] {
  const defect = findDefect(id);
  const { backend } = resolve(scenario).servers[0];
  const other = OTHER_BACKEND[backend];
  const edits = [...(EDITS[id] ?? [])];
  if (other && !isPresent(defect, findRelease(scenario.sglang), other)) {
    edits.unshift({ flags: { disaggregation_transfer_backend: other } });
  }
  const candidates = edits.flatMap((edit) => candidateOf(edit, scenario) ?? []);
  const sglang = rangeOf(defect, backend)?.fixed;
  if (sglang)
    candidates.push({
      text: `upgrade to ${sglang}`,
      isUpgrade: true,
      apply: (base) => ({ ...base, sglang }),
    });
  return candidates;
}
