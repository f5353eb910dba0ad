import { byOutcome } from "../../checks/invariant.js";
import { workerNames } from "../../cluster/world.js";
import type { Observer, SimEvent } from "../../events/events.js";
import { type Examination, startExamination } from "../../hunt/examine.js";
import { Tally } from "../../hunt/given.js";
import { lastAtMost } from "../../kernel/collections.js";
import { InputError } from "../../kernel/errors.js";
import { count } from "../../report/layout.js";
import { type Deployment, gpusOf, type ServerConfig } from "../../scenario/deployment.js";
import { resolve } from "../../scenario/resolve.js";
import type { Scenario } from "../../scenario/scenario.js";
import { ServingMeter } from "../../study/metrics.js";
import { flightObserver } from "./flights.js";
import { journeyObserver } from "./journeys.js";
import { MemoryRecorder, poolsOf } from "./memory.js";
import type { Recording } from "./recording.js";
import { type Showing, StepFilter, trimmed } from "./steps.js";

/** Starting the workers is one task, which cannot be spread over frames. */
const MOST_RANKS = 4096;
const MOST_FINE_REQUESTS = 200;
const MOST_PASSES = 50_000;
const MOST_BYTES = 300 * 2 ** 20;
/** Measured: a step's event, with its share of journeys, flights and the checkers' records. */
const BYTES_PER_STEP = 400;

/** Throws unless the scenario can be run, and is small enough to draw. */
export function drawableDeployment(scenario: Scenario): Deployment {
  const deployment = resolve(scenario);
  const ranks = gpusOf(deployment);
  if (ranks <= MOST_RANKS) return deployment;
  throw new InputError(
    `The explorer draws up to ${count(MOST_RANKS, "rank")}, and this has ${count(ranks, "rank")}. Use fewer workers.`,
  );
}

/** Runs a scenario under every invariant, a few tasks at a time, and records it. */
export class Recorder {
  readonly recording: Recording;
  private readonly examination: Examination;
  private readonly filter: StepFilter;
  private readonly memory: MemoryRecorder;
  private readonly meter = new ServingMeter();
  private readonly tally: Tally;
  private showing: Showing = "after";

  constructor(
    scenario: Scenario,
    private readonly mostBytes = MOST_BYTES,
  ) {
    const recording: Recording = (this.recording = {
      scenario,
      deployment: drawableDeployment(scenario),
      steps: [],
      stations: [],
      journeys: [],
      flights: [],
      passes: [],
      loadStep: Infinity,
      quietStep: Infinity,
      violations: [],
      state: "running",
    });
    this.tally = new Tally(scenario);
    const fine = this.tally.requests <= MOST_FINE_REQUESTS;
    this.filter = new StepFilter(fine, (at) => recording.stations[at.id].config.backend === "nixl");
    this.memory = new MemoryRecorder(recording, this.stepOf, () => this.examination.run);
    this.examination = startExamination(scenario, {}, [
      { any: (event) => this.classify(event) },
      this.stationObserver(),
      ...(fine ? [this.passObserver()] : []),
      journeyObserver(recording, this.stepOf),
      flightObserver(recording, this.stepOf),
      this.memory.observer,
      this.meter.observer,
      this.tally.observer,
    ]);
  }

  /** Returns whether there is more to do. */
  advance(tasks: number): boolean {
    const { recording, memory } = this;
    for (let left = tasks; left > 0 && recording.state === "running"; left--) {
      const stepped = this.examination.run.step();
      memory.settle(recording.steps.length - 1, true);
      if (!stepped) this.end("ended");
    }
    if (recording.state === "running" && this.bytes > this.mostBytes) this.end("cut");
    return recording.state === "running";
  }

  private get bytes(): number {
    const { steps, stations } = this.recording;
    let bytes = steps.length * BYTES_PER_STEP;
    for (const { pools } of stations) for (const history of Object.values(pools)) bytes += history.bytes;
    return bytes;
  }

  private readonly stepOf = (): number => this.recording.steps.length - Number(this.showing !== "after");

  /** Handlers for `any` run first, so the others can ask `stepOf`. */
  private classify(event: SimEvent): void {
    const { steps } = this.recording;
    if (event.type !== "taken" && event.type !== "returned") this.memory.settle(steps.length - 1, false);
    this.showing = this.filter.showingOf(event);
    if (this.showing !== "own") return;
    steps.push(trimmed(event));
    this.memory.note(steps.length - 1);
  }

  private stationObserver(): Observer {
    const { recording } = this;
    const configs = new Map<string, ServerConfig>();
    workerNames(recording.deployment).forEach((names, i) => {
      for (const name of names) configs.set(name, recording.deployment.servers[i]);
    });
    const bury = (worker: string): void => {
      for (const station of recording.stations)
        if (station.at.worker === worker) station.deadStep = Math.min(station.deadStep, this.stepOf());
    };
    return {
      started: ({ at, facts, timeUs }) => {
        const config = configs.get(at.worker) as ServerConfig;
        const fromStep = timeUs === 0 ? 0 : this.stepOf();
        recording.stations[at.id] = {
          at,
          facts,
          config,
          pools: poolsOf(config),
          fromStep,
          deadStep: Infinity,
        };
      },
      killed: ({ worker }) => bury(worker),
      crashed: ({ at }) => bury(at.worker),
      phase: ({ phase }) => {
        if (phase === "load") recording.loadStep = this.stepOf();
        else if (phase !== "settled") recording.quietStep = Math.min(recording.quietStep, this.stepOf());
      },
    };
  }

  private passObserver(): Observer {
    const { passes } = this.recording;
    const extending = new Set<number>();
    return {
      extend: ({ at }) => extending.add(at.loop),
      step({ loop, durationUs, endUs }) {
        const pass = { loop, startUs: endUs - durationUs, endUs, extends: extending.delete(loop) };
        if (passes.length < MOST_PASSES) passes.push(pass);
      },
    };
  }

  private end(state: Recording["state"]): void {
    const { recording } = this;
    const { steps } = recording;
    recording.state = state;
    if (state === "ended") recording.metrics = { ...this.meter.metrics, failed: this.tally.failed };
    recording.violations = this.examination.monitor.violations.sort(byOutcome).map((violation) => {
      const before = lastAtMost(steps.length, (i) => steps[i].id, violation.eventId);
      // Not every event is a step. A neighbour from the same instant stands in, if possible one of the same request.
      const { timeUs, request, id } = steps[before];
      const fits = id === violation.eventId || (timeUs === violation.timeUs && request === violation.request);
      const isNext = !fits && steps[before + 1]?.timeUs === violation.timeUs;
      return { ...violation, step: before + Number(isNext) };
    });
  }
}

const TASKS_BETWEEN_CHECKS = 1000;

export function record(scenario: Scenario, mostBytes?: number): Recording {
  const recorder = new Recorder(scenario, mostBytes);
  while (recorder.advance(TASKS_BETWEEN_CHECKS));
  return recorder.recording;
}
