import type { Invariant } from "../checks/invariant.js";
import { INVARIANTS, Monitor } from "../checks/monitor.js";
import { createRun, type Run } from "../cluster/run.js";
import type { Observer } from "../events/events.js";
import { InputError } from "../kernel/errors.js";
import type { Scenario } from "../scenario/scenario.js";

/** What a library user can add to every run of a search. */
export interface Extensions {
  /** Checked as well as pdsim's own. */
  invariants?: readonly Invariant[];
}

export interface Examination {
  readonly run: Run;
  readonly monitor: Monitor;
}

/** A run under every invariant, not yet advanced. */
export function startExamination(
  scenario: Scenario,
  extensions: Extensions = {},
  observers: Observer[] = [],
): Examination {
  const monitor = new Monitor(extensions.invariants ? [...INVARIANTS, ...extensions.invariants] : INVARIANTS);
  return { monitor, run: createRun(scenario, [...monitor.observers, ...observers]) };
}

export function examine(scenario: Scenario, extensions?: Extensions, observers?: Observer[]): Examination {
  const examination = startExamination(scenario, extensions, observers);
  examination.run.finish();
  return examination;
}

/** For scenarios that a search has made up: SGLang would refuse to start some of them. */
export function tryExamine(scenario: Scenario, extensions?: Extensions): Examination | undefined {
  try {
    return examine(scenario, extensions);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

export function breaks(scenario: Scenario, invariant: string, extensions?: Extensions): boolean {
  return tryExamine(scenario, extensions)?.monitor.broke(invariant) ?? false;
}
