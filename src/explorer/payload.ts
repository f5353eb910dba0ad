import { mayMatter } from "../catalog/env.js";
import { flagByDest } from "../catalog/flags.js";
import { matchModel } from "../catalog/models.js";
import { count } from "../report/layout.js";
import { resolve } from "../scenario/resolve.js";
import type { Scenario, ServerSpec } from "../scenario/scenario.js";
import type { TraceWorkload } from "../scenario/workload.js";
import { countOf } from "../workload/requests.js";
import { typicalWorkload } from "../workload/samples.js";
import { selfContained, traceCount, traceStart } from "../workload/trace.js";
import type { View } from "./view.js";

/** About what a recording holds, and what the page has room for under 1.5 MB. */
const MOST_TRACE_ROWS = 25_000;
const MOST_TRACE_BYTES = 220_000;

/** Something that the explorer can open, and what it opens on. */
export interface Subject extends Pick<View, "invariant" | "step" | "follow" | "panel"> {
  title: string;
  scenario: Scenario;
}

const SMALL_POOL = { page_size: 16, max_total_tokens: 3072, num_reserved_decode_tokens: 64 };

/** What is open when the page has nothing of the user's. */
export const SANDBOX: Subject = {
  title: "A small deployment to play with",
  scenario: {
    model: "Llama-3.1-8B",
    servers: [
      { role: "prefill", flags: SMALL_POOL },
      { role: "decode", flags: SMALL_POOL },
    ],
    workload: {
      kind: "random",
      num_prompts: 24,
      random_input_len: 400,
      random_output_len: 32,
      random_range_ratio: 0.3,
      request_rate: 50,
      warmup_requests: 0,
    },
  },
};

/** What a page holds besides the program. */
export interface Payload {
  /** A page of the kind "report" opens on that report. */
  kind: "explorer" | "report";
  subjects: Subject[];
}

/** A model's folder without those above it, which often name a person or a project, unless they say which model it is. */
function withoutFolders(path: string, isNamedElsewhere: boolean): string {
  const name = /^[/~.].*?([^/]+)\/*$/.exec(path)?.[1] ?? path;
  const [short, whole] = [name, path].map((text) => JSON.stringify(matchModel(text)));
  return isNamedElsewhere || short === whole ? name : path;
}

/**
 * A scenario fit to be handed to strangers. Reading has dropped the secrets that it recognises. This drops what no run
 * depends on, which is where the rest would be: places in the user's files, harmless settings such as hosts and ports,
 * and the values of flags that pdsim does not know.
 */
export function shareable(scenario: Scenario): Scenario {
  const servers = scenario.servers.map(({ source: _, flags = {}, env = {}, ...server }): ServerSpec => {
    const keptFlags = Object.entries(flags).flatMap(([dest, value]) => {
      if (dest === "model_path")
        return [[dest, withoutFolders(String(value), !!(server.model ?? scenario.model))] as const];
      const flag = flagByDest(dest);
      return flag?.class === "harmless" ? [] : [[dest, flag ? value : true] as const];
    });
    const keptEnv = Object.entries(env).filter(([name]) => mayMatter(name));
    return {
      ...server,
      flags: Object.fromEntries(keptFlags),
      ...(keptEnv.length > 0 && { env: Object.fromEntries(keptEnv) }),
    };
  });
  return { ...scenario, servers };
}

function fittingStart(trace: TraceWorkload): TraceWorkload {
  for (let rows = Math.min(MOST_TRACE_ROWS, traceCount(trace)); ; rows >>= 1) {
    const start = selfContained(traceStart(trace, rows));
    if (rows <= 1 || JSON.stringify(start).length <= MOST_TRACE_BYTES) return start;
  }
}

/** Launch commands with no benchmark get the typical load, as in `check`. A finding that needs no traffic gets none. */
export function subjectOf(title: string, scenario: Scenario, invariant?: string): Subject {
  const isBare = !scenario.workload && !scenario.idle_s && !invariant;
  const given = isBare ? typicalWorkload(resolve(scenario)) : scenario.workload;
  const workload = given?.kind === "trace" ? fittingStart(given) : given;
  const note = countOf(workload) < countOf(given) ? `: the first ${count(countOf(workload), "request")}` : "";
  return { title: title + note, scenario: shareable({ ...scenario, workload }), invariant };
}
