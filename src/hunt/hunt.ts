import type { DefectSwitches } from "../catalog/behaviour.js";
import { findModel } from "../catalog/models.js";
import { findRelease } from "../catalog/releases.js";
import { type Probe, PROBES } from "../events/probes.js";
import { SCHEMA_VERSION, type Scenario } from "../scenario/scenario.js";
import { scenarioArbitrary } from "./arbitraries/scenarios.js";
import { distinct } from "./distinct.js";
import type { Extensions } from "./examine.js";
import { type Finding, worstFirst } from "./finding.js";
import { polish } from "./polish.js";
import { type Lead, Search, type SearchResult } from "./search.js";
import { defectIds } from "./switches.js";

/** What a hunt searches. It is plain data, so that it can be sent to another thread. */
export interface HuntSpec {
  /** A release, or "reference". Defaults to the newest modelled. */
  sglang?: string;
  /** Defects to switch on or off, whatever the release has. */
  defects?: DefectSwitches;
  seed?: number;
  /** In place of the hunter's own small models, and of its choice of device. */
  model?: Scenario["model"];
  gpu?: Scenario["gpu"];
  /** Scenarios to run. Without a limit the hunt goes on until it is told that its time is up. */
  runs?: number;
  /** Takes every `count`-th episode, from the `index`-th, counting from 1. */
  shard?: { index: number; count: number };
}

export interface HuntResult {
  schema_version: number;
  sglang: string;
  seed: number;
  runs: number;
  findings: (Finding & { first_run: number })[];
  /** Defects in force that no finding names. */
  not_found: string[];
  probes_never_reached: Probe[];
}

export type HuntTask = { kind: "search"; episode: number; runs: number } | { kind: "polish"; lead: Lead };
export type TaskResult = SearchResult | Finding;

/**
 * Episodes are independent searches, so a hunt's result is the same however they are shared out.
 * Each finds the shallow defects again; a longer one spends less of its time on that.
 */
const EPISODE_RUNS = 8000;
const BATCH_RUNS = 25;
const POLISH_RUNS = 700;

export function performTask(
  spec: HuntSpec,
  task: HuntTask,
  expired: () => boolean,
  extensions: Extensions = {},
): TaskResult {
  const { sglang, defects, seed = 0, model, gpu } = spec;
  if (task.kind === "polish") {
    let runs = 0;
    return polish(task.lead, {
      ...extensions,
      defects,
      fixedDeployment: false,
      spent: () => ++runs > POLISH_RUNS,
    });
  }
  const shape = typeof model === "string" ? findModel(model) : model;
  const chosen = { sglang, ...(shape && { model: shape }), ...(gpu && { gpu }) };
  return new Search({
    ...extensions,
    ...task,
    sglang,
    defects,
    seed,
    batchRuns: BATCH_RUNS,
    arbitrary: (swarm, switches) =>
      scenarioArbitrary(
        { ...swarm, layout: shape?.layout ?? swarm.layout },
        { ...chosen, defects: switches },
      ),
    spent: expired,
  }).run();
}

/** Hands out a hunt's tasks and gathers their results, in any order. */
export class HuntPlan {
  runs = 0;
  private readonly probes = new Set<Probe>();
  private readonly findings = new Map<Lead, Finding>();
  /** For each defect, and each kind of unexplained violation, the best lead so far. */
  private chosen: Lead[] = [];
  private readonly unpolished: Lead[] = [];
  /** Episodes handed out and not yet taken into account, in order. */
  private readonly episodes = new Map<number, SearchResult | undefined>();
  private readonly suspects: readonly string[];
  private nextEpisode: number;

  constructor(private readonly spec: HuntSpec) {
    this.suspects = defectIds(spec.sglang, spec.defects);
    this.nextEpisode = (spec.shard?.index ?? 1) - 1;
  }

  get findingCount(): number {
    return this.findings.size;
  }

  /** Undefined if there is nothing to do until another task has ended, or at all. */
  next(expired: boolean): HuntTask | undefined {
    const lead = this.unpolished.shift();
    if (lead) return { kind: "polish", lead };
    const episode = this.nextEpisode;
    const runs = Math.min(EPISODE_RUNS, (this.spec.runs ?? Infinity) - episode * EPISODE_RUNS);
    if (expired || runs <= 0) return undefined;
    this.nextEpisode += this.spec.shard?.count ?? 1;
    this.episodes.set(episode, undefined);
    return { kind: "search", episode, runs };
  }

  accept(task: HuntTask, result: TaskResult): void {
    if (task.kind === "polish") return void this.findings.set(task.lead, result as Finding);
    this.episodes.set(task.episode, result as SearchResult);
    for (const [episode, searched] of this.episodes) {
      if (!searched) break;
      this.episodes.delete(episode);
      this.choose(searched);
    }
  }

  result(): HuntResult {
    const { sglang, seed = 0 } = this.spec;
    const polished = this.chosen.flatMap((lead) => {
      const finding = this.findings.get(lead);
      return finding ? [{ ...finding, first_run: lead.run }] : [];
    });
    const findings = distinct(polished).sort(worstFirst);
    return {
      schema_version: SCHEMA_VERSION,
      sglang: findRelease(sglang).name,
      seed,
      runs: this.runs,
      findings,
      not_found: this.suspects.filter((id) => !findings.some((finding) => finding.defects.includes(id))),
      probes_never_reached: PROBES.filter((probe) => !this.probes.has(probe)),
    };
  }

  private choose({ runs, probes, leads }: SearchResult): void {
    for (const probe of probes) this.probes.add(probe);
    const fresh = leads.map((lead) => ({ ...lead, run: this.runs + lead.run }));
    this.chosen = distinct([...this.chosen, ...fresh]);
    this.unpolished.push(...fresh.filter((lead) => this.chosen.includes(lead)));
    this.runs += runs;
  }
}

export interface HuntOptions extends HuntSpec, Extensions {
  /** Ends the search. What has been found is still shrunk. */
  expired?: () => boolean;
}

const DEFAULT_RUNS = 20_000;

/** Searches deployments, loads and faults for violations, on this thread. */
export function hunt(options: HuntOptions = {}): HuntResult {
  const { expired = (): boolean => false } = options;
  const spec = { ...options, runs: options.runs ?? (options.expired ? undefined : DEFAULT_RUNS) };
  const plan = new HuntPlan(spec);
  for (let task; (task = plan.next(expired()));) plan.accept(task, performTask(spec, task, expired, options));
  return plan.result();
}
