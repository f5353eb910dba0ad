import { stringify } from "yaml";
import { formatProblem } from "../input/problems.js";
import { type Reading, toScenario } from "../input/reading.js";
import { SCHEMA_VERSION } from "../scenario/scenario.js";
import { withoutRows } from "../workload/describe.js";
import { jsonText } from "./layout.js";
import { printable } from "./printable.js";

/**
 * The input as a scenario file. Line numbers are left out, since they point into the old files.
 * Input with an error is refused: a file with a flag missing would later pass for the whole truth.
 */
export function formatScenario(reading: Reading, format: "yaml" | "json"): string {
  const scenario = toScenario(reading);
  const servers = scenario.servers.map(({ source: _source, flags = {}, ...server }) => {
    const { disaggregation_mode: _role, ...others } = flags;
    return { ...server, flags: others };
  });
  const workload = scenario.workload && withoutRows(scenario.workload);
  const file = { schema_version: SCHEMA_VERSION, ...scenario, servers, workload };
  if (format === "json") return printable(jsonText(file));
  const notes = reading.problems.map((note) => `# ${formatProblem(note).replaceAll("\n", " ")}\n`);
  return printable(notes.join("") + stringify(file, { aliasDuplicateObjects: false }));
}
