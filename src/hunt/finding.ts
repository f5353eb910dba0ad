import notes from "../../models/sglang/fault-notes.json" with { type: "json" };
import { type Outcome, OUTCOMES } from "../checks/invariant.js";
import { INVARIANTS, type Violation } from "../checks/monitor.js";
import { toSeconds } from "../kernel/time.js";
import { pin } from "../scenario/resolve.js";
import { faultsOf, type Scenario, SCHEMA_VERSION } from "../scenario/scenario.js";

/** `workload`: the given load, or idling. `load`: some other load. `fault`: it takes a fault. */
export type Trigger = "workload" | "load" | "fault";

/** One violation and its cause. The keys are those of the JSON output. */
export interface Finding {
  invariant: string;
  /** A minimal set of defects that causes it. Empty when it is unexplained. */
  defects: string[];
  trigger: Trigger;
  /** It happened in the input as given, scripted faults included. */
  given: boolean;
  outcome: Outcome;
  message: string;
  /** What SGLang would print. */
  error: string | null;
  server: string | null;
  dp_rank: number | null;
  time_s: number;
  /** On that server's rank, from 1, warm-up and probes included. */
  request_number: number | null;
  /** No client had sent anything yet. */
  idle: boolean;
  /** It hit the first request that made a real transfer. */
  first_request: boolean;
  /** What the finding does not show. */
  caveat: string | null;
  /** Changes that were simulated and removed it. */
  workarounds: string[];
  /** The smallest scenario found, with nothing left to presets or estimates. */
  scenario: Scenario;
}

/** Whether it takes a fault that no real transport is known to allow. */
export function isUnverified(scenario: Scenario): boolean {
  return faultsOf(scenario).some(({ action }) => action === "overtake");
}

/** A user who scripts a fault to match an error is told how far that match goes. */
function caveatOf(scenario: Scenario, givenError: string | undefined): string | null {
  const actions = new Set<string>(faultsOf(scenario).map(({ action }) => action));
  if (isUnverified(scenario))
    return "Unverified: whether a real transport lets a completion overtake its metadata.";
  return notes.find(({ action, error }) => actions.has(action) && givenError?.includes(error))?.note ?? null;
}

/** A scenario that can be stored: no positions in the user's files, and no presets. */
export function storable(scenario: Scenario): Scenario {
  const { servers, defects, ...rest } = pin(scenario);
  return {
    schema_version: SCHEMA_VERSION,
    ...rest,
    ...(defects && Object.keys(defects).length > 0 && { defects: { ...defects } }),
    servers: servers.map(({ source: _, ...server }) => server),
  };
}

export function findingOf(
  violation: Violation,
  defects: string[],
  smallest: Scenario,
  given: boolean,
): Finding {
  const { invariant, outcome, message, error, at, timeUs, requestNumber, clientsBefore, requestKind } =
    violation;
  const isClient = requestKind === "client" || requestKind === "bench-warmup";
  return {
    invariant,
    defects,
    trigger: faultsOf(smallest).length > 0 ? "fault" : given ? "workload" : "load",
    given: given && !violation.afterHealing,
    outcome,
    message,
    error: error ?? null,
    server: at?.worker ?? null,
    dp_rank: at?.dpRank ?? null,
    time_s: toSeconds(timeUs),
    request_number: requestNumber ?? null,
    idle: !isClient && clientsBefore === 0,
    first_request: isClient && clientsBefore === 0,
    caveat: caveatOf(smallest, given ? error : undefined),
    workarounds: [],
    scenario: storable(smallest),
  };
}

export function worstFirst(a: Finding, b: Finding): number {
  const rank = ({ given, trigger, outcome }: Finding): number =>
    (given && outcome !== "note" ? 0 : trigger === "fault" ? 200 : 100) +
    (outcome === "note" ? 300 : OUTCOMES.indexOf(outcome));
  const position = ({ invariant }: Finding): number => INVARIANTS.findIndex(({ name }) => name === invariant);
  return rank(a) - rank(b) || position(a) - position(b);
}
