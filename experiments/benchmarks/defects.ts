// How many scenarios the hunter needs to find each defect, and how small it makes it.
// Usage: npm run bench:defects -- [RUNS] [RELEASE...]
import { createRun, DEFECTS, type Finding, hunt } from "pdsim";

const [runs = "40000", ...named] = process.argv.slice(2);
const releases =
  named.length > 0 ? named : ["0.5.10.post1", "0.5.2rc1", "0.5.12", "0.5.14", "0.5.18", "0.5.6"];

function sizeOf({ scenario, time_s }: Finding): string {
  const { workload, servers } = scenario;
  const requests = workload?.kind === "requests" ? workload.requests : [];
  const faults = [...requests, ...servers].flatMap((owner) => owner.faults ?? []);
  let arrivals = 0;
  createRun(scenario, [{ arrived: ({ number }) => (arrivals = Math.max(arrivals, number)) }]).runUntil(
    Math.round(time_s * 1e6),
  );
  return [requests.length, arrivals, faults.length].map((count) => String(count).padStart(10)).join("");
}

const found = new Set<string>();
let unexplained = 0;
console.log(
  `${"defect".padEnd(46)}${"release".padEnd(14)}${["runs", "requests", "+ probes", "faults"].map((title) => title.padStart(10)).join("")}`,
);
for (const sglang of releases) {
  for (const finding of hunt({ sglang, runs: Number(runs) }).findings) {
    if (finding.defects.length === 0) unexplained++;
    for (const id of finding.defects.filter((defect) => !found.has(defect))) {
      found.add(id);
      console.log(
        `${id.padEnd(46)}${sglang.padEnd(14)}${String(finding.first_run).padStart(10)}${sizeOf(finding)}`,
      );
    }
  }
}
const missed = DEFECTS.filter(({ id, opt_in }) => !opt_in && !found.has(id)).map(({ id }) => id);
console.log(`\n${found.size} found, ${unexplained} unexplained. Not found: ${missed.join(", ") || "none"}.`);
