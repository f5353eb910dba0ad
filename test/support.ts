import { readFileSync } from "node:fs";
import fc from "fast-check";
import { scenarioArbitrary } from "../src/hunt/arbitraries/scenarios.js";
import { drawSwarm } from "../src/hunt/swarm.js";
import {
  readScenario,
  type ReadOptions,
  type RequestSpec,
  type Scenario,
  type ServerSpec,
} from "../src/index.js";
import { randomStream } from "../src/kernel/random.js";

export function report(name: string, options: ReadOptions = {}): Scenario {
  return readScenario([{ name, text: readFileSync(`experiments/reports/${name}`, "utf8") }], options);
}

type Flags = NonNullable<ServerSpec["flags"]>;

export function withFlags(scenario: Scenario, flags: Flags, role?: string): Scenario {
  const edit = (server: ServerSpec) => ({ ...server, flags: { ...server.flags, ...flags } });
  return {
    ...scenario,
    servers: scenario.servers.map((server) =>
      server.role === (role ?? server.role) ? edit(server) : server,
    ),
  };
}

/** A small pair of servers with only the named defects. */
export function story(
  defects: string[],
  requests: RequestSpec[],
  flags: { both?: Flags; prefill?: Flags; decode?: Flags } = {},
): Scenario {
  return {
    sglang: "reference",
    defects: Object.fromEntries(defects.map((id) => [id, true])),
    model: "Llama-3.1-8B",
    servers: (["prefill", "decode"] as const).map((role) => ({
      role,
      flags: { max_total_tokens: 2048, ...flags.both, ...flags[role] },
    })),
    workload: { kind: "requests", requests },
  };
}

/** What the hunter would generate on a release, as a fast-check arbitrary. */
export function anyScenario(sglang: string): fc.Arbitrary<Scenario> {
  return fc
    .nat()
    .chain((seed) => scenarioArbitrary(drawSwarm(randomStream(seed, "test", 0)), { sglang }))
    .filter((scenario) => scenario !== undefined);
}
