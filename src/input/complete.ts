import type { SourceLocation } from "../kernel/errors.js";
import { siteOf } from "../scenario/launch.js";
import type { Scenario } from "../scenario/scenario.js";
import { assumeGpu, assumeRelease } from "./assume.js";
import { type ReadServer, toServerSpec } from "./launch/workers.js";
import { fitMemory, readingsIn } from "./logged-memory.js";
import { Problems } from "./problems.js";
import type { Reading } from "./reading.js";

/** Supplies what launch text leaves open, and says so in the scenario's `assumptions`. */
export function complete(
  read: Reading["scenario"],
  problems: Problems,
  rocmAt?: SourceLocation,
): Reading["scenario"] {
  const servers = read.servers.map((server): ReadServer => {
    const memory = server.log && readingsIn(server.log);
    return memory ? { ...server, memory } : server;
  });
  const site: Pick<Scenario, "sglang" | "gpu"> = {};
  const scenario = (): Scenario => ({
    ...read,
    ...site,
    servers: servers.flatMap((one) => toServerSpec(one) ?? []),
  });
  const assumptions: string[] = [];
  for (const { role, mirrored, source } of servers) {
    if (!mirrored) continue;
    assumptions.push(
      `The input has no ${role} command, so ${role} is assumed to mirror the one at ${source?.file}:${source?.line}.`,
    );
  }

  // With a release or GPU that is unknown, nothing can be sized.
  if (!new Problems().attempt(() => siteOf(scenario())))
    return withAssumptions({ ...read, servers: servers.map(({ log: _, ...server }) => server) }, assumptions);
  const freeGib = servers.find(({ log }) => log?.beforeWeightsGib)?.log?.beforeWeightsGib;
  for (const key of ["sglang", "gpu"] as const) {
    if (read[key] !== undefined) continue;
    const assumed = key === "gpu" ? assumeGpu(scenario(), freeGib, rocmAt) : assumeRelease(scenario());
    if (!assumed) continue;
    site[key] = assumed.value;
    assumptions.push(assumed.sentence);
  }

  const fitted = servers.map(({ log, ...server }): ReadServer => {
    const spec = toServerSpec(server);
    if (!log?.tokens || !spec || problems.errorCount > 0) return server;
    const memory = fitMemory(scenario(), spec, log, log.tokens);
    if (!memory) {
      problems.note(
        `The ${spec.role} command cannot give the pool that is logged here, so that was not used. ` +
          "The log may be of another command or release.",
        log.location,
      );
    } else if (Math.abs(memory.after_weights_gib - (log.afterWeightsGib ?? 0)) > 0.01) {
      assumptions.push(
        `Free memory on ${spec.role} is taken to be ${memory.after_weights_gib.toFixed(2)} GiB a rank after the weights ` +
          `load, which gives the ${log.tokens} tokens logged at ${log.location.file}:${log.location.line}.`,
      );
    }
    return memory ? { ...server, memory } : server;
  });
  return withAssumptions({ ...read, ...site, servers: fitted }, assumptions);
}

export function withAssumptions<T extends Pick<Scenario, "assumptions">>(
  scenario: T,
  added: readonly string[],
): T {
  return added.length === 0
    ? scenario
    : { ...scenario, assumptions: [...(scenario.assumptions ?? []), ...added] };
}
