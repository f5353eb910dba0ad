import * as z from "zod";
import { gpuSchema, modelShapeSchema } from "../catalog/schemas.js";
import { ROLES } from "../events/facts.js";
import { calibrationSchema } from "./calibration-schema.js";
import { LIMITS } from "./limits.js";
import {
  ROUTER_POLICIES,
  type RouterSpec,
  type Scenario,
  SCHEMA_VERSION,
  type ServerSpec,
} from "./scenario.js";
import { fault, type Fields, positive, seconds } from "./schema-parts.js";
import { workloadSchema } from "./workload-schema.js";

const role = z.enum(ROLES);
const model = z.union([z.string().min(1), modelShapeSchema]).meta({ id: "model" });
const policy = z.enum(ROUTER_POLICIES);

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

export const scenarioSchema = z.strictObject({
  schema_version: z.literal(SCHEMA_VERSION).optional(),
  sglang: z.string().optional(),
  defects: z.record(z.string(), z.boolean()).optional(),
  gpu: z.union([z.string().min(1), gpuSchema]).optional(),
  calibration: calibrationSchema.optional(),
  model: model.optional(),
  seed: z.int().optional(),
  servers: z.array(server).max(LIMITS.workers),
  router: router.optional(),
  workload: workloadSchema.optional(),
  idle_s: seconds.optional(),
  assumptions: z.array(z.string()).optional(),
} satisfies Fields<Scenario>) satisfies z.ZodType<Scenario>;

/** One file may hold any part of a scenario, such as just a workload. */
export const scenarioFileSchema = scenarioSchema.partial().extend({ $schema: z.string().optional() });

/** What docs/scenario.schema.json holds. */
export function scenarioJsonSchema(): object {
  const schema = z.toJSONSchema(scenarioFileSchema, { io: "input", target: "draft-2020-12" });
  return {
    title: "pdsim scenario",
    description: "scenarios.md, beside this file, explains each key.",
    ...schema,
  };
}
