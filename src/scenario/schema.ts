import * as z from "zod";
import { gpuSchema, modelShapeSchema } from "../catalog/schemas.js";
import { LIMITS } from "./limits.js";
import { MAX_REQUESTS, MAX_SCRIPTED_REQUESTS, MAX_SECONDS, MAX_TOKENS } from "./load-limits.js";
import {
  type Fault,
  FAULT_ACTIONS,
  FAULT_POINTS,
  type FaultPoint,
  POINTS_OF_ACTION,
  type RandomWorkload,
  type RequestSpec,
  type RouterSpec,
  type Scenario,
  SCHEMA_VERSION,
  type ScriptedWorkload,
  type ServerSpec,
} from "./scenario.js";

/** One schema for each field of `T`, so that a field added to the type cannot be forgotten here. */
type Fields<T> = { [Key in keyof Required<T>]: z.ZodType<T[Key]> };

const MAX_SAMPLES = 128;

const role = z.enum(["prefill", "decode"]);
const index = z.int().min(0);
const positive = z.int().min(1);
const tokens = positive.max(MAX_TOKENS);
const seconds = z.number().min(0).max(MAX_SECONDS);
const model = z.union([z.string().min(1), modelShapeSchema]);
const policy = z.enum(["round_robin", "random", "power_of_two", "cache_aware"]);

const fault = z
  .strictObject({
    point: z.enum(FAULT_POINTS),
    occurrence: z.union([positive, z.literal("all")]).optional(),
    side: role.optional(),
    rank: index.optional(),
    action: z.enum(FAULT_ACTIONS),
    target: z.enum([...role.options, "both"]).optional(),
    after_s: seconds.optional(),
    for_s: seconds.optional(),
  } satisfies Fields<Fault>)
  .superRefine(({ point, action }, context) => {
    const fits = (points: readonly FaultPoint[]): boolean => points.includes(point);
    if (fits(POINTS_OF_ACTION[action])) return;
    const actions = FAULT_ACTIONS.filter((other) => fits(POINTS_OF_ACTION[other]));
    const message = `"${action}" means nothing at "${point}", which takes ${actions.join(", ")}`;
    context.addIssue({ code: "custom", path: ["action"], message });
  });

const server = z.strictObject({
  role,
  count: positive.max(LIMITS.workers).optional(),
  flags: z
    .record(
      z.string(),
      z.union([z.string(), z.number(), z.boolean(), z.array(z.union([z.string(), z.number()]))]),
    )
    .optional(),
  // YAML reads an unquoted 600 as a number, but a process sees only strings.
  env: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String)).optional(),
  model: model.optional(),
  memory: z
    .strictObject({ before_weights_gib: z.number().positive(), after_weights_gib: z.number().positive() })
    .optional(),
  buffer_layout: z.enum(["apart", "packed"]).optional(),
  socket_limit: positive.optional(),
  faults: z.array(fault).optional(),
  source: z
    .strictObject({
      file: z.string(),
      line: positive,
      column: positive.optional(),
      flag_lines: z.record(z.string(), positive).optional(),
    })
    .optional(),
} satisfies Fields<ServerSpec>);

const router = z.strictObject({
  kind: z.enum(["sglang", "other"]).optional(),
  prefill_policy: policy.optional(),
  decode_policy: policy.optional(),
  health_check_interval_s: seconds.optional(),
  unmodelled: z.array(z.string()).optional(),
} satisfies Fields<RouterSpec>);

const request = z.strictObject({
  id: index.optional(),
  at_s: seconds.optional(),
  input_len: tokens,
  output_len: index.max(MAX_TOKENS),
  n: positive.max(MAX_SAMPLES).optional(),
  prefix: z.strictObject({ group: index, length: index.max(MAX_TOKENS) }).optional(),
  ignore_eos: z.boolean().optional(),
  prefill: index.optional(),
  decode: index.optional(),
  room: index.optional(),
  routed_dp_rank: index.optional(),
  disagg_prefill_dp_rank: index.optional(),
  stream: z.boolean().optional(),
  grammar_error: z.boolean().optional(),
  faults: z.array(fault).optional(),
} satisfies Fields<RequestSpec>);

const randomWorkload = z.strictObject({
  kind: z.literal("random"),
  num_prompts: index.max(MAX_REQUESTS).optional(),
  random_input_len: tokens.optional(),
  random_output_len: tokens.optional(),
  random_range_ratio: z.number().min(0).max(1).optional(),
  request_rate: z.number().positive().optional(),
  max_concurrency: positive.optional(),
  warmup_requests: index.max(MAX_REQUESTS).optional(),
  ignore_eos: z.boolean().optional(),
  unmodelled: z.array(z.string()).optional(),
} satisfies Fields<RandomWorkload>);

const scriptedWorkload = z.strictObject({
  kind: z.literal("requests"),
  requests: z.array(request).max(MAX_SCRIPTED_REQUESTS),
  max_concurrency: positive.optional(),
} satisfies Fields<ScriptedWorkload>);

export const scenarioSchema = z.strictObject({
  schema_version: z.literal(SCHEMA_VERSION).optional(),
  sglang: z.string().optional(),
  defects: z.record(z.string(), z.boolean()).optional(),
  gpu: z.union([z.string().min(1), gpuSchema]).optional(),
  model: model.optional(),
  seed: z.int().optional(),
  servers: z.array(server).max(LIMITS.workers),
  router: router.optional(),
  workload: z.discriminatedUnion("kind", [randomWorkload, scriptedWorkload]).optional(),
  idle_s: seconds.optional(),
} satisfies Fields<Scenario>) satisfies z.ZodType<Scenario>;

/** One file may hold any part of a scenario, such as just a workload. */
export const scenarioFileSchema = scenarioSchema.partial();
