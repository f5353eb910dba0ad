import { defectOf, type KnownCause } from "../catalog/causes.js";
import { isFailing } from "../checks/invariant.js";
import { createRun, type Run } from "../cluster/run.js";
import type { Observer } from "../events/events.js";
import { ifValid, startExamination } from "../hunt/examine.js";
import { defectIds, without } from "../hunt/switches.js";
import { candidatesFor, type Workaround } from "../hunt/workarounds.js";
import { resolve } from "../scenario/resolve.js";
import type { Scenario } from "../scenario/scenario.js";
import { Printed } from "./printed.js";
import { type Trial, TRIALS, underTrial } from "./trials.js";

/** A run in which a cause gave a message. */
export interface Reproduction {
  trial: Trial;
  scenario: Scenario;
  message: string;
}

/** In kernel tasks, which stand in for time and give the same result on every machine. */
const RUN_WORK = 250_000;
const TOTAL_WORK = 1_000_000;
/** What a task leaves out when batches are large. */
const WORK = { rank: 40, token: 0.25, move: 3 };

/** The defects that are in force on a deployment's own backend, apart from those that a cause is made of. */
function otherDefects(scenario: Scenario, cause: KnownCause): string[] {
  const own = [cause.id, ...(defectOf(cause)?.requires ?? [])];
  const backends = resolve(scenario).servers.map(({ backend }) => backend);
  return defectIds(scenario.sglang, scenario.defects, backends).filter((id) => !own.includes(id));
}

/** Runs the experiments of one diagnosis, within one allowance of work. */
export class Laboratory {
  private work = 0;
  private runs = 0;
  private readonly results = new Map<string, boolean | undefined>();
  private readonly meter: Observer = {
    tokens: ({ count }) => (this.work += count * WORK.token),
    moved: () => (this.work += WORK.move),
  };

  constructor(private readonly onProgress?: (status: () => string) => void) {}

  /**
   * Whether a cause makes this deployment print one of the messages: a run that shows it, "absent" if every trial
   * was decisive and none did, "unseen" if none did, or undefined if they could not all be run.
   */
  reproduce(
    cause: KnownCause,
    deployment: Scenario,
    messages: readonly string[],
  ): Reproduction | "absent" | "unseen" | undefined {
    const trials = (cause.trials ?? []).map((name) => TRIALS[name]);
    let isComplete = trials.length > 0;
    for (const trial of trials) {
      // SGLang may refuse a trial's flags or requests on this deployment.
      const scenario = ifValid(() => underTrial(deployment, trial));
      for (const message of messages) {
        const shown = scenario && ifValid(() => this.shows(cause, scenario, trial, message));
        if (scenario && shown) return { trial, scenario, message };
        if (shown === undefined) isComplete = false;
      }
    }
    if (!isComplete) return undefined;
    return trials.every(({ decisive }) => decisive) ? "absent" : "unseen";
  }

  /** The changes with which the same run does not print the message and breaks no invariant. An upgrade comes last. */
  remedies(cause: KnownCause, { scenario, message }: Reproduction): Workaround[] {
    const id = defectOf(cause)?.id ?? cause.workarounds_of;
    if (id === undefined) return [];
    // The defects that a change brings with it stay on.
    const alone = without(scenario, otherDefects(scenario, cause));
    const found: Workaround[] = [];
    const deployment = resolve(scenario);
    for (const candidate of candidatesFor(id, scenario)) {
      if (found.length > 0 && !candidate.isUpgrade) continue;
      const printed = new Printed(deployment);
      const examination = ifValid(() =>
        startExamination(candidate.apply(alone), {}, [printed.observer, this.meter]),
      );
      if (!examination) continue;
      const { run, monitor } = examination;
      const fails = (): boolean =>
        printed.ids.has(message) || (!monitor.clean && monitor.violations.some(isFailing));
      if (this.advance(run, fails) === false) found.push(candidate);
    }
    return found;
  }

  /** Another defect may strike first, or give the same message, so the cause is also tried with the others off. */
  private shows(cause: KnownCause, scenario: Scenario, trial: Trial, message: string): boolean | undefined {
    const isDefect = defectOf(cause) !== undefined;
    const alone = without(scenario, otherDefects(scenario, cause));
    // What ordinary use provokes only with a defect on is that defect's doing.
    for (const variant of !isDefect && trial.inevitable ? [alone] : [scenario, alone]) {
      const prints = this.prints(variant, message);
      if (prints === false) continue;
      if (prints === undefined || !isDefect) return prints;
      const printsAnyway = this.prints(without(variant, [cause.id]), message);
      if (printsAnyway !== true) return printsAnyway === false || undefined;
    }
    return false;
  }

  private prints(scenario: Scenario, message: string): boolean | undefined {
    const key = JSON.stringify([scenario, message]);
    if (!this.results.has(key) && this.work < TOTAL_WORK) {
      const deployment = resolve(scenario);
      const printed = new Printed(deployment);
      const run = createRun(scenario, [printed.observer, this.meter], { deployment });
      this.results.set(
        key,
        this.advance(run, () => printed.ids.has(message)),
      );
    }
    return this.results.get(key);
  }

  /** Runs until `isDone` or the end, and says which. Undefined if the allowance ran out first. */
  private advance(run: Run, isDone: () => boolean): boolean | undefined {
    this.runs++;
    this.onProgress?.(() => `${this.runs} scenarios run`);
    const limit = Math.min(this.work + RUN_WORK, TOTAL_WORK);
    while (this.work < limit && !isDone() && run.step()) this.work++;
    for (const { count, tpSize } of run.deployment.servers) this.work += count * tpSize * WORK.rank;
    return isDone() || (run.ended ? false : undefined);
  }
}
