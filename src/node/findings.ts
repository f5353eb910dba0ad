import { join } from "node:path";
import type { Finding } from "../hunt/finding.js";
import { jsonText } from "../report/layout.js";
import { SCHEMA_VERSION } from "../scenario/scenario.js";
import { readIfPresent, writeFileAtomic } from "./files.js";

/** Saves each finding under its cause's name. A file that holds anything else is never replaced. */
export async function saveFindings(
  findings: readonly Finding[],
  folder: string,
): Promise<Map<Finding, string>> {
  const saved = new Map<Finding, string>();
  const stemOf = ({ defects }: Finding): string => defects.join("+") || "unexplained";
  for (const finding of findings) {
    const stem = stemOf(finding);
    const shared = findings.some((other) => other !== finding && stemOf(other) === stem);
    const name = shared || finding.defects.length === 0 ? `${stem}.${finding.invariant}` : stem;
    const text = jsonText({ schema_version: SCHEMA_VERSION, ...finding });
    for (let copy = 1; !saved.has(finding); copy++) {
      const path = join(folder, `${name}${copy > 1 ? `.${copy}` : ""}.json`);
      const existing = readIfPresent(path);
      if (existing === undefined) await writeFileAtomic(path, text);
      if ((existing ?? text) === text) saved.set(finding, path);
    }
  }
  return saved;
}
