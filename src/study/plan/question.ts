import presets from "../../../models/llm/presets.json" with { type: "json" };
import { InputError } from "../../kernel/errors.js";
import type { Scenario, ServerSpec } from "../../scenario/scenario.js";
import type { Workload } from "../../scenario/workload.js";
import { rateOf, withCount } from "../../workload/alter.js";
import { countOf, turnsOf } from "../../workload/requests.js";
import { firstRequests } from "../../workload/samples.js";
import type { LatencyTarget, Targets } from "../slo.js";
import { demandOf } from "./demand.js";
import type { PlanSpec } from "./tasks.js";

/** With no limit on TTFT, the cheapest way to meet one on TPOT is to keep nearly everyone waiting. */
const ASSUMED_TTFT: LatencyTarget = { statistic: 90, limit_ms: 10_000 };
/** A queue that grows by a few percent must have time to break the TTFT target, and batches to fill. */
const STEADY = { ttftLimits: 60, answers: 5 };
const ASSUMED_TPOT_MS = 50;
const DRAWS = { seeds: 3, requests: 20_000 };
const PROMPTS = { least: 2000, most: 50_000, forEachClient: 10 };

/** The scenario and targets as they will be searched, with what was assumed among the scenario's assumptions. */
export function questionOf(
  given: Scenario,
  asked: Targets,
  keepsCount: boolean,
): Pick<PlanSpec, "scenario" | "targets"> {
  const { workload } = given;
  if (!asked.ttft && !asked.tpot)
    throw new InputError("Give a target, such as --ttft p99:2s --tpot p99:50ms.");
  if (!workload || countOf(workload) === 0)
    throw new InputError("Give a load: --trace FILE, or --input-len and --output-len with --rate.");
  const rate = rateOf(workload);
  if (rate === Infinity && workload.max_concurrency === undefined && workload.kind !== "requests")
    throw new InputError("Every request of this load is due at once. Give --rate or --max-concurrency.");
  const assumptions = [...(given.assumptions ?? [])];
  const targets = { ...asked, ttft: asked.ttft ?? ASSUMED_TTFT };
  if (!asked.ttft)
    assumptions.push("No --ttft is given, so p90:10s is required: a queue would meet any TPOT.");

  const steady = steadyCount({ ...given, workload }, targets);
  const isShort = countOf(workload) < steady;
  const lengthens = isShort && !keepsCount && workload.kind === "random";
  const [has, needs] = [countOf(workload), steady].map((count) => count.toLocaleString("en-US"));
  if (lengthens)
    assumptions.push(
      `The load has ${needs} requests, to reach a steady state; --num-prompts gives another number.`,
    );
  else if (isShort)
    assumptions.push(
      `The load's ${has} requests may end before a growing queue shows: that takes about ${needs}.`,
    );
  const servers = given.servers.length > 0 ? given.servers : [{ role: "colocated" } as const];
  const { idle_s: _, ...scenario } = given;
  // The answer comes with SGLang's own router, and with none of its options that are not modelled.
  const { kind: __, unmodelled: ___, ...router } = given.router ?? {};
  return {
    scenario: {
      ...scenario,
      router,
      servers: servers.map((server) => withModelPath(server, given)),
      workload: lengthens ? withCount(workload, steady) : workload,
      assumptions,
    },
    targets,
  };
}

function steadyCount(
  scenario: Scenario & { workload: Workload },
  { ttft, tpot }: Targets & { ttft: LatencyTarget },
): number {
  const { workload } = scenario;
  const { outputs } = demandOf({ ...scenario, workload: firstRequests(workload, PROMPTS.least) });
  const answerMs =
    (outputs.reduce((a, b) => a + b, 0) / outputs.length) * (tpot?.limit_ms ?? ASSUMED_TPOT_MS);
  const seconds = (STEADY.ttftLimits * ttft.limit_ms + STEADY.answers * answerMs) / 1000;
  const count = Math.min(
    rateOf(workload) * turnsOf(workload) * seconds,
    (workload.max_concurrency ?? Infinity) * PROMPTS.forEachClient,
  );
  return count === Infinity
    ? 0
    : Math.min(PROMPTS.most, Math.max(PROMPTS.least, Math.ceil(count / 1000) * 1000));
}

/** A generated load is one draw of many, and the cheapest deployment to pass on one has often been lucky. */
export function seedsFor({ workload }: Scenario): number {
  if (workload?.kind === "trace" || workload?.kind === "requests") return 1;
  return Math.min(DRAWS.seeds, Math.ceil(DRAWS.requests / countOf(workload)));
}

/** A command needs a model's repository, where pdsim is content with its name. */
function withModelPath(server: ServerSpec, scenario: Scenario): ServerSpec {
  const model = server.model ?? scenario.model;
  const own = server.flags?.model_path;
  if (model === undefined || (own !== undefined && (server.model || typeof model !== "string")))
    return server;
  const name = typeof model === "string" ? model : model.name;
  const preset = presets.find(({ shape }) => shape.name.toLowerCase() === name.toLowerCase());
  return { ...server, flags: { ...server.flags, model_path: preset?.model ?? name } };
}
