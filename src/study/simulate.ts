import { isFailing } from "../checks/invariant.js";
import { createRun, type Run } from "../cluster/run.js";
import type { Observer } from "../events/events.js";
import { deploymentOf, type Extensions } from "../hunt/examine.js";
import { type Finding, worstFirst } from "../hunt/finding.js";
import { explain, type GivenRun, startGiven } from "../hunt/given.js";
import { type Basis, basisOf, type Evidence, isWithheld, type Verdict, verdictOf } from "../hunt/verdict.js";
import { InputError } from "../kernel/errors.js";
import type { Scenario } from "../scenario/scenario.js";
import { typicalWorkload } from "../workload/samples.js";
import { type Accuracy, accuracyOf } from "./accuracy.js";
import { CHECKED_REQUESTS, startOf } from "./breakage.js";
import { type Measurement, type MeterOptions, Meters } from "./measure.js";

export interface SimulateOptions extends Extensions, MeterOptions, Pick<Evidence, "failOn"> {
  /** Checks every invariant over the whole run, which is several times slower. */
  check?: boolean;
  /** Counts pages instead of tracking which they are, which is faster and estimates fragmentation. */
  counted?: boolean;
}

export type RunResult = Basis &
  Measurement & {
    verdict: Verdict;
    workload: "given" | "typical";
    pool: "indexed" | "counted";
    accuracy: Accuracy;
    /** It was stopped early, so the figures are of the requests that had ended by then. */
    interrupted: boolean;
    /** How many of the first requests ran under every invariant. */
    checked: number;
    findings: Finding[];
    withheld: number;
  };

/** Work that pauses now and then. `next(true)` asks it to stop and give what it has. */
export type Pausing<Result> = Generator<void, Result, boolean | undefined>;

const TASKS_PER_PAUSE = 50_000;

/** Simulates a scenario's workload and measures it as bench_serving would. */
export function simulate(input: Scenario, options: SimulateOptions = {}): RunResult {
  for (const work = simulation(input, options); ;) {
    const { done, value } = work.next();
    if (done) return value;
  }
}

/** As `simulate`, for a caller that has something else to attend to meanwhile. */
export function* simulation(input: Scenario, options: SimulateOptions = {}): Pausing<RunResult> {
  const { check, counted } = options;
  if (check && counted)
    throw new InputError(
      "--check follows each page, and the counted pool only counts them. Drop one of the two.",
    );
  const deployment = deploymentOf(input, options);
  const scenario = { ...input, workload: input.workload ?? typicalWorkload(deployment) };
  const meters = new Meters(scenario, options);
  const trouble = new Trouble();
  const observers = [...meters.observers, trouble.observer];

  let watched = check ? startGiven(scenario, options, observers) : undefined;
  const interrupted = yield* finish(watched?.run ?? createRun(scenario, observers, { deployment, counted }));
  const measured = meters.read(deployment, interrupted);
  if (!watched) {
    // A run is repeatable, so one that went wrong is run again, watched, as far as it takes to find out why.
    const stuck = !interrupted && (measured.crashed || trouble.open > 0);
    const count = Math.max(CHECKED_REQUESTS, interrupted ? 0 : trouble.sentByFirstFailure);
    watched = startGiven(stuck ? scenario : startOf(scenario, count), options);
    yield* finish(watched.run);
  }
  const checked: GivenRun = watched.read();
  const violations = check ? checked.violations : checked.violations.filter(isFailing);
  const all = explain({ ...checked, violations }, options);
  const findings = all.filter((finding) => !isWithheld(finding, deployment)).sort(worstFirst);
  const withheld = all.filter((finding) => !findings.includes(finding));
  const verdict = verdictOf({
    findings,
    withheld: withheld.filter(isFailing).length,
    failed: measured.failed,
    deployment,
    interrupted,
    failOn: options.failOn,
  });
  return {
    ...basisOf(deployment),
    verdict,
    workload: input.workload ? "given" : "typical",
    pool: counted ? "counted" : "indexed",
    ...measured,
    accuracy: accuracyOf(scenario, deployment),
    interrupted,
    checked: checked.tally.requests,
    findings,
    withheld: withheld.length,
  };
}

/** Returns whether it was stopped. */
function* finish(run: Run): Pausing<boolean> {
  while (advance(run)) if (yield) return true;
  return false;
}

function advance(run: Run): boolean {
  for (let i = 0; i < TASKS_PER_PAUSE; i++) if (!run.step()) return false;
  return true;
}

/** How much of a load it takes to see what went wrong with it. */
class Trouble {
  open = 0;
  /** 0 while nothing has failed but requests that were invalid, which need no explaining. */
  sentByFirstFailure = 0;
  private sent = 0;

  readonly observer: Observer = {
    sent: ({ kind, attempt, sample }) => {
      if (kind !== "client" || attempt > 1 || sample > 0) return;
      this.sent++;
      this.open++;
    },
    completed: ({ kind, failure }) => {
      if (kind !== "client") return;
      this.open--;
      if (failure && failure.kind !== "invalid") this.sentByFirstFailure ||= this.sent;
    },
  };
}
