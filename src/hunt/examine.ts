import type { Invariant } from "../checks/invariant.js";
import { INVARIANTS, Monitor } from "../checks/monitor.js";
import { createRun, type Run } from "../cluster/run.js";
import type { Observer } from "../events/events.js";
import { InputError } from "../kernel/errors.js";
import type { Deployment, ServerConfig } from "../scenario/deployment.js";
import { resolve } from "../scenario/resolve.js";
import type { Scenario } from "../scenario/scenario.js";

/** What can be added to every run of a search. */
export interface Extensions {
  /** Checked as well as pdsim's own. */
  invariants?: readonly Invariant[];
  /** A fix of your own: alters each server once its flags are resolved, its sizes or its `behaviour`. */
  fix?: (server: ServerConfig) => ServerConfig;
  /** Called after each run, including those made to blame and to shrink. */
  onRun?: (examination: Examination) => void;
  /** Called often during long work. `status` says how far it has got, and is worth calling only when it will be shown. */
  onProgress?: (status: () => string) => void;
}

export interface Examination {
  readonly run: Run;
  readonly monitor: Monitor;
}

export function deploymentOf(scenario: Scenario, { fix }: Extensions): Deployment {
  const deployment = resolve(scenario);
  return fix ? { ...deployment, servers: deployment.servers.map((server) => fix(server)) } : deployment;
}

/** A run under every invariant, not yet advanced. */
export function startExamination(
  scenario: Scenario,
  extensions: Extensions = {},
  observers: Observer[] = [],
): Examination {
  const monitor = new Monitor(extensions.invariants ? [...INVARIANTS, ...extensions.invariants] : INVARIANTS);
  const deployment = deploymentOf(scenario, extensions);
  return { monitor, run: createRun(scenario, [...monitor.observers, ...observers], { deployment }) };
}

export function examine(scenario: Scenario, extensions?: Extensions, observers?: Observer[]): Examination {
  const examination = startExamination(scenario, extensions, observers);
  examination.run.finish();
  extensions?.onRun?.(examination);
  return examination;
}

/** For scenarios that pdsim has made up: SGLang would refuse to start some of them. */
export function ifValid<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

export function tryExamine(scenario: Scenario, extensions?: Extensions): Examination | undefined {
  return ifValid(() => examine(scenario, extensions));
}

/** Stops at the breach, as the rest of the run cannot undo it. */
export function breaks(scenario: Scenario, invariant: string, extensions?: Extensions): boolean {
  const examination = ifValid(() => startExamination(scenario, extensions));
  if (!examination) return false;
  const { run, monitor } = examination;
  while (run.step() && (monitor.clean || !monitor.broke(invariant)));
  extensions?.onRun?.(examination);
  return monitor.broke(invariant);
}
