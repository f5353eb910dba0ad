import fc from "fast-check";
import { expect, test } from "vitest";
import { createRun, type RunOptions, type Scenario, type SimEvent } from "../../src/index.js";
import { faultsOf } from "../../src/scenario/scenario.js";
import { anyScenario, report, story, withFlags } from "../support.js";

function traceOf(scenario: Scenario, options?: RunOptions, untilUs = Infinity) {
  const events: SimEvent[] = [];
  createRun(scenario, [{ any: (event) => events.push(event) }], options).runUntil(untilUs);
  return events;
}

const text = (events: SimEvent[]) => events.map((event) => JSON.stringify(event)).join("\n");

test("a scenario gives the same trace every time, also after a trip through JSON", () => {
  const property = fc.property(anyScenario("0.5.10.post1"), (scenario) => {
    expect(text(traceOf(JSON.parse(JSON.stringify(scenario))))).toBe(text(traceOf(scenario)));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test("another seed gives another trace", () => {
  const scenario = report("healthy.sh");
  expect(text(traceOf({ ...scenario, seed: 1 }, {}, 2e6))).not.toBe(
    text(traceOf({ ...scenario, seed: 2 }, {}, 2e6)),
  );
});

/** The busy driver runs ten thousand passes a simulated second, so its timers are short. */
function hurried(scenario: Scenario): Scenario {
  const copy: Scenario = JSON.parse(JSON.stringify(scenario));
  for (const server of copy.servers) {
    server.env = { SGLANG_DISAGGREGATION_BOOTSTRAP_TIMEOUT: "1", SGLANG_DISAGGREGATION_WAITING_TIMEOUT: "1" };
  }
  for (const fault of faultsOf(copy)) {
    if (fault.for_s && fault.for_s > 2) fault.for_s = 1.2;
    if (fault.after_s && fault.after_s > 2) fault.after_s = 0.9;
  }
  return { ...copy, router: { ...copy.router, health_check_interval_s: 1 } };
}

test.each(["0.5.10.post1", "reference"])("skipping idle passes changes nothing on %s", (sglang) => {
  let timeouts = 0;
  const property = fc.property(anyScenario(sglang).map(hurried), (scenario) => {
    const skipping = traceOf(scenario, {}, 2.5e6);
    expect(text(traceOf(scenario, { driver: "busy" }, 2.5e6))).toBe(text(skipping));
    timeouts += skipping.filter(
      (event) => event.type === "answered" && event.failure?.kind === "timeout",
    ).length;
  });
  fc.assert(property, { seed: 1, numRuns: 200, endOnFailure: true });
  expect(timeouts).toBeGreaterThan(0);
});

test("watching a run does not change it", () => {
  const property = fc.property(anyScenario("0.5.18"), (scenario) => {
    const outcomes = (detailed: boolean) => {
      const seen: unknown[] = [];
      const completed = ({ timeUs, label, failure }: any) => seen.push([timeUs, label, failure]);
      createRun(scenario, [detailed ? { completed, any() {} } : { completed }]).finish();
      return seen;
    };
    expect(outcomes(false)).toEqual(outcomes(true));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a run can be advanced in pieces", () => {
  const scenario = story([], [{ input_len: 100, output_len: 20 }]);
  const events: SimEvent[] = [];
  const run = createRun(scenario, [{ any: (event) => events.push(event) }]);
  for (let timeUs = 0; !run.ended; timeUs += 7000)
    expect(run.runUntil(timeUs).nowUs).toBeLessThanOrEqual(timeUs);
  expect(text(events)).toBe(text(traceOf(scenario)));
});

test("an idle day takes few tasks", () => {
  const run = createRun({ ...story([], []), idle_s: 86_400 }).finish();
  expect(run.nowUs).toBeGreaterThan(86_400e6);
  expect(run.tasks).toBeLessThan(40_000);
});

test("every worker and DP rank gets its share of the requests", () => {
  const base = withFlags(report("healthy.sh"), { tp_size: 4, dp_size: 4, enable_dp_attention: true });
  const scenario = { ...base, servers: base.servers.map((server) => ({ ...server, count: 2 })) };
  const counts = new Map<number, number>();
  createRun(scenario, [{ arrived: ({ at, number }) => counts.set(at.id, number) }]).finish();
  expect(counts.size).toBe(16);
  expect(Math.min(...counts.values())).toBeGreaterThan(10);
});

test("deleting one request leaves the others' rooms as they were", () => {
  const requests = [1, 2, 3].map((id) => ({ id, input_len: 8, output_len: 2 }));
  const rooms = (kept: typeof requests) =>
    traceOf(story([], kept)).flatMap((event) => (event.type === "dispatched" ? [event.room] : []));
  expect(rooms(requests.slice(1))).toEqual(rooms(requests).slice(1));
});
