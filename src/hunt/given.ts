import type { Violation } from "../checks/monitor.js";
import type { Run } from "../cluster/run.js";
import type { Observer } from "../events/events.js";
import type { Failure } from "../events/facts.js";
import { callback } from "../kernel/callback.js";
import { compact } from "../kernel/collections.js";
import { toSeconds } from "../kernel/time.js";
import type { Scenario } from "../scenario/scenario.js";
import type { RequestSpec } from "../scenario/workload.js";
import { type Arrival, countOf, loadOf } from "../workload/requests.js";
import { selfContained, traceStart } from "../workload/trace.js";
import { blameAll } from "./blame.js";
import { breaks, examine, type Extensions, startExamination } from "./examine.js";
import { type Finding, findingOf } from "./finding.js";
import { metered } from "./meter.js";
import { smallestScenario } from "./polish.js";

/** How the client's requests ended. */
export class Tally {
  completed = 0;
  /** Hung up by a scripted abort, which is not the servers' failure. */
  aborted = 0;
  firstFailure: Failure | undefined;
  warmedUp = false;
  crashed = false;
  readonly requests: number;

  constructor(
    { workload }: Scenario,
    private readonly onProgress?: Extensions["onProgress"],
  ) {
    this.requests = countOf(workload);
  }

  /** Requests that failed, never finished, or were never sent because a server had crashed. */
  get failed(): number {
    return this.requests - this.completed - this.aborted;
  }

  private readonly status = callback(
    (): string => `${this.completed} of ${this.requests} requests completed`,
  );

  readonly observer: Observer = {
    phase: () => (this.warmedUp = true),
    crashed: () => (this.crashed = true),
    completed: ({ kind, failure }) => {
      if (kind !== "client") return;
      this.onProgress?.(this.status);
      if (!failure) this.completed++;
      else if (failure.kind === "abort") this.aborted++;
      else this.firstFailure ??= failure;
    },
  };
}

/** A longer list would not fit in a saved finding. */
const MAX_LISTED = 4 ** 7;
const MAX_LISTED_HASHES = 30_000;

/** A scenario as the user gave it, run under every invariant. */
export interface GivenRun {
  readonly scenario: Scenario;
  readonly violations: readonly Violation[];
  readonly tally: Tally;
  /** When the first requests really left, by label. A limit on concurrency makes that later than planned. */
  readonly sentUs: ReadonlyMap<number, number>;
}

/** The run, not yet advanced, and a way to read it once it has ended or been abandoned. */
export function startGiven(
  scenario: Scenario,
  extensions: Extensions,
  observers: Observer[] = [],
): { run: Run; read: () => GivenRun } {
  const tally = new Tally(scenario, extensions.onProgress);
  const sentUs = new Map<number, number>();
  const recorder: Observer = {
    sent: ({ kind, label, attempt, timeUs }) =>
      kind !== "canary" && attempt === 1 && sentUs.size < MAX_LISTED && sentUs.set(label, timeUs),
  };
  const examination = startExamination(scenario, extensions, [tally.observer, recorder, ...observers]);
  const read = (): GivenRun => {
    extensions.onRun?.(examination);
    return { scenario, violations: examination.monitor.violations, tally, sentUs };
  };
  return { run: examination.run, read };
}

/** `stopped` is asked before each task, and cuts the run short. */
export function runGiven(
  scenario: Scenario,
  extensions: Extensions,
  observers: Observer[] = [],
  stopped?: () => boolean,
): GivenRun {
  const { run, read } = startGiven(scenario, extensions, observers);
  while (!stopped?.() && run.step());
  return read();
}

/** The requests that were sent, as a list from which any can be deleted. */
function scripted({ scenario, sentUs }: GivenRun): RequestSpec[] {
  const { warmup, arrivals } = loadOf(scenario.workload, scenario.seed ?? 0);
  const [startUs = 0] = sentUs.values();
  const requests: RequestSpec[] = [];
  let hashes = 0;
  for (const source of [warmup, arrivals]) {
    for (const first of source) {
      hashes += first.hashes?.ids.length ?? 0;
      if (!sentUs.has(first.id) || hashes > MAX_LISTED_HASHES) break;
      for (let turn: Arrival | undefined = first; turn; turn = turn.nextTurn) {
        const timeUs = sentUs.get(turn.id);
        if (timeUs === undefined) break;
        const request = { ...turn, nextTurn: undefined, at_s: toSeconds(timeUs - startUs) };
        requests.push(compact(request));
      }
    }
  }
  return requests.sort((a, b) => (a.at_s ?? 0) - (b.at_s ?? 0));
}

/** The shortest start of the load that still breaks the invariant, to within a factor of four. */
function shortestStart(
  given: GivenRun,
  requests: readonly RequestSpec[],
  invariant: string,
  extensions: Extensions,
): Scenario {
  for (let count = 1; count < 4 * requests.length; count *= 4) {
    const start: Scenario = {
      ...given.scenario,
      workload: { kind: "requests", requests: requests.slice(0, count) },
    };
    if (breaks(start, invariant, extensions)) return start;
  }
  const { workload } = given.scenario;
  if (workload?.kind !== "trace") return given.scenario;
  // A finding has to replay without the file, so it carries the rows that it needs.
  for (let count = requests.length + 1; ; count *= 2) {
    const start = { ...given.scenario, workload: selfContained(traceStart(workload, count)) };
    if (count >= countOf(workload) || breaks(start, invariant, extensions)) return start;
  }
}

/** Enough to shrink a report's load, and a fraction of a second. */
const SHRINK_WORK = 400_000;

/** A finding for each cause of each violation. Times and request numbers are those of the given run. */
export function explain(given: GivenRun, extensions: Extensions): Finding[] {
  const requests = given.violations.length > 0 ? scripted(given) : [];
  return given.violations.flatMap((violation) => {
    const { invariant } = violation;
    const start = shortestStart(given, requests, invariant, extensions);
    const causes = blameAll(start, invariant, extensions);
    return causes.map((cause) => {
      const options = {
        ...metered(SHRINK_WORK, extensions),
        defects: given.scenario.defects,
        fixedDeployment: true,
      };
      // The run has one violation of an invariant on record. Where there are several causes, each has its own.
      const shown =
        causes.length === 1 ? violation : examine(cause.scenario, extensions).monitor.violationOf(invariant);
      return findingOf(shown, cause.defects, smallestScenario(cause, invariant, options), true);
    });
  });
}
