import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { examine } from "../../src/hunt/examine.js";
import { HuntPlan, performTask } from "../../src/hunt/hunt.js";
import { defectIds } from "../../src/hunt/switches.js";
import {
  createRun,
  type Finding,
  formatStory,
  hunt,
  type Invariant,
  replay,
  type Scenario,
} from "../../src/index.js";
import { anyScenario } from "../support.js";

const RELEASE = "0.5.10.post1";
const onlyOn = (...on: string[]) =>
  Object.freeze(Object.fromEntries(defectIds(RELEASE).map((id) => [id, on.includes(id)])));
const violationsOf = (scenario: Scenario) =>
  examine(scenario).monitor.violations.map(({ invariant }) => invariant);

/** Up to the violation, on the busiest scheduler, warm-up and probes included. */
function requestsIn({ scenario, time_s }: Finding) {
  let most = 0;
  createRun(scenario, [{ arrived: ({ number }) => (most = Math.max(most, number)) }]).runUntil(
    Math.round(time_s * 1e6),
  );
  return most;
}

describe.each(["nixl-v-uses-k-stride", "mamba-map-smaller-than-slots"])("%s", (id) => {
  const holdsWith = (defects: Scenario["defects"]) =>
    fc.check(
      fc.property(anyScenario(RELEASE), (scenario) => violationsOf({ ...scenario, defects }).length === 0),
      { seed: 7, numRuns: 600, endOnFailure: true },
    );

  test("breaks the property that no invariant breaks, which holds once it is off", () => {
    const broken = holdsWith(onlyOn(id));
    expect(broken.failed).toBe(true);
    expect(broken.errorInstance).toMatchObject({ message: expect.stringContaining("returning false") });
    expect(holdsWith(onlyOn()).failed).toBe(false);
  });

  test.each([1, 2, 3])("is found and shrunk to a few requests (seed %i)", (seed) => {
    const { findings } = hunt({ sglang: RELEASE, defects: onlyOn(id), seed, runs: 2000 });
    expect(findings.map(({ defects }) => defects)).toEqual([[id]]);
    expect(requestsIn(findings[0])).toBeLessThanOrEqual(6);
  });
});

test("told only the release, a hunt goes on past each finding and explains them all", () => {
  const { findings } = hunt({ sglang: RELEASE, seed: 1, runs: 1500 });
  const named = findings.flatMap(({ defects }) => defects);
  expect(named).toEqual(expect.arrayContaining(["nixl-v-uses-k-stride", "mamba-map-smaller-than-slots"]));
  expect(new Set(named).size).toBeGreaterThan(25);
  expect(findings.filter(({ defects }) => defects.length === 0)).toEqual([]);
  for (const finding of findings) {
    const saved = JSON.parse(JSON.stringify(finding.scenario));
    const replayed = replay(saved, finding);
    expect(replayed.finding).toMatchObject({ invariant: finding.invariant, message: finding.message });
    const alone = { ...saved, defects: onlyOn(...finding.defects) };
    expect(violationsOf(alone), `${finding.defects.join()} alone`).toContain(finding.invariant);
    expect(formatStory(replayed).trimEnd().split("\n").length).toBeLessThanOrEqual(25);
  }
});

test("the reference keeps every invariant under faults, and every probe is reached", () => {
  expect(hunt({ sglang: "reference", seed: 1, runs: 16_000 })).toMatchObject({
    runs: 16_000,
    findings: [],
    probes_never_reached: [],
  });
});

test("the result does not depend on the order in which tasks end", () => {
  const spec = { sglang: "reference", defects: { "late-failure-recreates-room": true }, seed: 2, runs: 8300 };
  const plan = new HuntPlan(spec);
  const [first, second] = [plan.next(false)!, plan.next(false)!];
  const results = new Map([first, second].map((task) => [task, performTask(spec, task, () => false)]));
  const finish = (order: (typeof first)[]) => {
    const replayed = new HuntPlan(spec);
    replayed.next(false);
    replayed.next(false);
    for (const task of order) replayed.accept(task, results.get(task)!);
    for (let task; (task = replayed.next(false));)
      replayed.accept(
        task,
        performTask(spec, task, () => false),
      );
    return replayed.result();
  };
  const inOrder = finish([first, second]);
  expect(inOrder.findings).toHaveLength(1);
  expect(finish([second, first])).toEqual(inOrder);
});

describe("a library user", () => {
  test("can add an invariant, whose violations no defect explains", () => {
    const neverRetracts: Invariant = {
      name: "never-retracts",
      meaning: "No request is retracted.",
      watch: (_, report) => ({
        moved: (event) =>
          event.to === "retracted" &&
          report({ event, at: event.at, outcome: "delay", what: "was retracted" }),
      }),
    };
    const { findings } = hunt({ sglang: "reference", runs: 500, invariants: [neverRetracts] });
    expect(findings).toMatchObject([{ invariant: "never-retracts", defects: [] }]);
  });

  test("can try a fix of their own", () => {
    const search = { sglang: RELEASE, defects: onlyOn("mamba-map-smaller-than-slots"), seed: 1, runs: 600 };
    expect(hunt(search).findings).toHaveLength(1);
    expect(
      hunt({ ...search, fix: (server) => (server.mambaSlots > 0 ? { ...server, preAllocSize: 0 } : server) })
        .findings,
    ).toEqual([]);
  });
});
