import type { Fault } from "../scenario/fault.js";
import { faultsOf, type Scenario, type ServerSpec } from "../scenario/scenario.js";
import type { RequestSpec } from "../scenario/workload.js";

const SHORT_LEN = 32;

/** Smaller values to try, boldest first. */
function* smaller(value: number, least: number): Generator<number> {
  for (let step = value - least; step >= 1; step = Math.floor(step / 2)) {
    yield value - step;
    // A few bits of precision are enough to show what matters.
    if (step * 16 < value) return;
  }
}

function* shorter(seconds: number): Generator<number> {
  for (const round of [0.001, 0.01, 0.1, 1, 10, 60, 600]) if (round < seconds) yield round;
}

function omit<T extends object>(record: T, key: keyof T): T {
  const { [key]: _, ...rest } = record;
  return rest as T;
}

/** The list with ever shorter stretches taken out. */
function* removals<T>(list: readonly T[]): Generator<T[]> {
  for (let size = list.length; size >= 1; size = Math.floor(size / 2)) {
    for (let start = 0; start < list.length; start += size) yield list.toSpliced(start, size);
    // Long lists shrink by halves and quarters first; single removals get their turn when it is short.
    if (size * 16 < list.length) return;
  }
}

function* each<T>(list: readonly T[], reduce: (item: T) => Iterable<T>): Generator<T[]> {
  for (const [index, item] of list.entries())
    for (const reduced of reduce(item)) yield list.with(index, reduced);
}

function* reduceFault(fault: Fault): Generator<Fault> {
  for (const key of ["occurrence", "rank", "after_s", "for_s"] as const)
    if (fault[key] !== undefined) yield omit(fault, key);
  for (const key of ["after_s", "for_s"] as const)
    for (const seconds of shorter(fault[key] ?? 0)) yield { ...fault, [key]: seconds };
}

function* fewerFaults<T extends { faults?: Fault[] }>(owner: T): Generator<T> {
  for (const faults of removals(owner.faults ?? []))
    yield faults.length > 0 ? { ...owner, faults } : omit(owner, "faults");
}

function* simplerFaults<T extends { faults?: Fault[] }>(owner: T): Generator<T> {
  for (const faults of each(owner.faults ?? [], reduceFault)) yield { ...owner, faults };
}

function* reduceRequest(request: RequestSpec): Generator<RequestSpec> {
  for (const key of Object.keys(request) as (keyof RequestSpec)[]) {
    if (key !== "id" && key !== "input_len" && key !== "output_len" && key !== "faults")
      yield omit(request, key);
  }
  for (const output_len of smaller(request.output_len, 1)) yield { ...request, output_len };
  for (const input_len of smaller(request.input_len, 1)) yield { ...request, input_len };
  for (const at_s of shorter(request.at_s ?? 0)) yield { ...request, at_s };
  yield* simplerFaults(request);
}

/** Runs of short requests are cheap, so this comes first. */
function* shortenAll(requests: readonly RequestSpec[]): Generator<RequestSpec[]> {
  for (const key of ["input_len", "output_len"] as const) {
    if (requests.some((request) => request[key] > SHORT_LEN)) {
      yield requests.map((request) => ({ ...request, [key]: Math.min(request[key], SHORT_LEN) }));
    }
  }
}

/** Many requests are there only to use up pages, which a longer prompt does as well. */
function* merges(requests: readonly RequestSpec[]): Generator<RequestSpec[]> {
  for (const [index, { input_len, output_len }] of requests.entries()) {
    const rest = requests.toSpliced(index, 1);
    const heir = Math.min(index, rest.length - 1);
    if (heir < 0) return;
    for (const tokens of [input_len, input_len + output_len])
      yield rest.with(heir, { ...rest[heir], input_len: rest[heir].input_len + tokens });
  }
}

/** A fault may matter only through the requests that test recovery from it. A finding that needs none should say so. */
function* faultless(scenario: Scenario): Generator<Scenario> {
  const { workload, servers } = scenario;
  if (workload?.kind !== "requests" || faultsOf(scenario).length === 0) return;
  const requests = workload.requests.map((request) => omit(request, "faults"));
  const warmup = workload.warmup?.map((request) => omit(request, "faults"));
  const id = requests.reduce((last, request, i) => Math.max(last, request.id ?? i + 1), 0) + 1;
  const calm = { ...scenario, servers: servers.map((server) => omit(server, "faults")) };
  for (const added of [[], [{ id, input_len: 1, output_len: 2 }]])
    yield {
      ...calm,
      workload: { ...workload, ...(warmup && { warmup }), requests: [...requests, ...added] },
    };
}

/** Flags that keep a made-up server small, or that say what it is. */
const KEPT_FLAGS = new Set([
  "model_path",
  "max_total_tokens",
  "max_mamba_cache_size",
  "num_reserved_decode_tokens",
]);
const BACKEND_FLAG = "disaggregation_transfer_backend";
const LOWERED_FLAGS = ["tp_size", "max_running_requests", "max_mamba_cache_size"];

function* reduceServers(servers: readonly ServerSpec[]): Generator<ServerSpec[]> {
  if (servers.length > 2) for (const index of servers.keys()) yield servers.toSpliced(index, 1);
  // Most flags matter only if both sides have them, so they go from both at once.
  for (const name of new Set(servers.flatMap(({ flags }) => Object.keys(flags ?? {})))) {
    if (!KEPT_FLAGS.has(name))
      yield servers.map((server) => ({ ...server, flags: omit(server.flags ?? {}, name) }));
  }
  yield* each(servers, function* (server) {
    const { flags = {} } = server;
    for (const key of ["count", "env", "buffer_layout", "socket_limit"] as const)
      if (server[key] !== undefined) yield omit(server, key);
    for (const name of Object.keys(flags))
      if (!KEPT_FLAGS.has(name) && name !== BACKEND_FLAG) yield { ...server, flags: omit(flags, name) };
    for (const name of LOWERED_FLAGS) {
      const value = flags[name];
      if (typeof value === "number")
        for (const less of smaller(value, 1)) yield { ...server, flags: { ...flags, [name]: less } };
    }
  });
}

/** Ways to make a scenario smaller, in groups that are each worth exhausting before the next. */
export const REDUCTIONS: readonly {
  deployment: boolean;
  reduce: (scenario: Scenario) => Iterable<Scenario>;
}[] = [
  { deployment: false, reduce: (scenario) => withRequests(scenario, shortenAll) },
  { deployment: false, reduce: faultless },
  { deployment: false, reduce: (scenario) => withRequests(scenario, removals) },
  {
    deployment: false,
    reduce: (scenario) => withRequests(scenario, (requests) => each(requests, fewerFaults)),
  },
  {
    deployment: false,
    *reduce(scenario) {
      if (scenario.idle_s) yield omit(scenario, "idle_s");
      for (const idle_s of smaller(Math.floor(scenario.idle_s ?? 0), 1)) yield { ...scenario, idle_s };
      for (const servers of each(scenario.servers, fewerFaults)) yield { ...scenario, servers };
      for (const servers of each(scenario.servers, simplerFaults)) yield { ...scenario, servers };
    },
  },
  {
    deployment: true,
    *reduce(scenario) {
      if (scenario.router) yield omit(scenario, "router");
      for (const servers of reduceServers(scenario.servers)) yield { ...scenario, servers };
    },
  },
  {
    deployment: false,
    reduce: (scenario) => withRequests(scenario, (requests) => each(requests, reduceRequest)),
  },
  { deployment: false, reduce: (scenario) => withRequests(scenario, merges) },
];

function* withRequests(
  scenario: Scenario,
  reduce: (requests: RequestSpec[]) => Iterable<RequestSpec[]>,
): Generator<Scenario> {
  const { workload } = scenario;
  if (workload?.kind !== "requests") return;
  for (const requests of reduce(workload.requests))
    yield { ...scenario, workload: { ...workload, requests } };
}
