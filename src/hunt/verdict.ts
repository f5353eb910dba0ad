import type { CodePath } from "../catalog/flags.js";
import { findDefect } from "../catalog/defects.js";
import { isFailing } from "../checks/invariant.js";
import type { Deployment } from "../scenario/deployment.js";
import { SCHEMA_VERSION } from "../scenario/scenario.js";
import type { Finding, Trigger } from "./finding.js";

export type Verdict = "clean" | "broken" | "inconclusive";

/** What every result says of what it rests on. The keys are those of the JSON output. */
export interface Basis {
  schema_version: number;
  sglang: string;
  gpu: string;
  model: string;
  assumptions: string[];
  unmodelled: string[];
}

export function basisOf({ release, servers, assumptions, unmodelled }: Deployment): Basis {
  return {
    schema_version: SCHEMA_VERSION,
    sglang: release.name,
    gpu: servers[0].gpu.name,
    model: [...new Set(servers.map(({ model }) => model.name))].join(" and "),
    assumptions: [...assumptions],
    unmodelled: unmodelled.map(({ feature }) => feature),
  };
}

const PATH_OF_COMPONENT: Partial<Record<string, CodePath>> = {
  sizing: "sizing",
  memory: "memory",
  engine: "scheduling",
  transfer: "transfer",
};

/** Whether a finding lies on a path that an unmodelled feature replaces, so that the real server may not run it. */
export function isWithheld({ defects }: Pick<Finding, "defects">, { unmodelled }: Deployment): boolean {
  const replaced = new Set(unmodelled.flatMap(({ replaces }) => replaces));
  if (defects.length === 0) return replaced.size > 0;
  const paths = defects.flatMap((id) =>
    Object.keys(findDefect(id).sets).map((component) => PATH_OF_COMPONENT[component]),
  );
  return paths.some((path) => path && replaced.has(path));
}

export interface Evidence {
  findings: readonly Finding[];
  /** Failing findings of the given input that were withheld. They may be why its requests failed. */
  withheld: number;
  failed: number;
  deployment: Deployment;
  /** What was stopped early is never clean. */
  interrupted?: boolean;
  /** Also fail on findings that need some other load, or any fault. */
  failOn?: Exclude<Trigger, "workload">;
}

export function verdictOf({
  findings,
  withheld,
  failed,
  deployment,
  interrupted,
  failOn,
}: Evidence): Verdict {
  const counts = (finding: Finding): boolean => {
    if (finding.given && isFailing(finding)) return true;
    return (
      finding.outcome !== "note" && (failOn === "fault" || (failOn === "load" && finding.trigger !== "fault"))
    );
  };
  if (findings.some(counts) || (failed > 0 && withheld === 0)) return "broken";
  return interrupted || deployment.unmodelled.length > 0 ? "inconclusive" : "clean";
}
