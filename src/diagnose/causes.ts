import { defectOf, type KnownCause } from "../catalog/causes.js";
import { rangeOf } from "../catalog/defects.js";
import type { Workaround } from "../hunt/workarounds.js";
import type { Scenario } from "../scenario/scenario.js";
import type { Facts } from "./facts.js";
import type { Laboratory, Reproduction } from "./laboratory.js";
import { backendsWith, type Candidate, releasesWith } from "./ranking.js";
import type { Incident, RankedCause } from "./result.js";
import type { Chain } from "./roots.js";

/** What the candidates can be simulated on. */
export interface Bench {
  laboratory: Laboratory;
  /** One for each alternative in the input. Empty when there is none that can be simulated. */
  deployments: readonly Scenario[];
  /** Nothing that matters was assumed or is unmodelled, so simulation may rule a cause out. */
  isFaithful: boolean;
}

/** An injected fault gives its messages on any deployment, so reproducing them that way earns nothing. */
const POINTS = { inevitable: 10, inevitableIfRelease: 3, absent: -4, unseen: -1 };
const MOST_REMEDIED = 2;

interface Tried extends Candidate {
  simulation: RankedCause["simulation"];
  reproduction?: Reproduction;
}

/** The root, or where only a native library prints that, the echoes that the cause should give. */
function messagesToReproduce({ root, echoes }: Chain, cause: KnownCause): string[] {
  const messages = (root.message.unsimulated ? echoes : [root]).map(({ message }) => message);
  return messages.filter(({ id, unsimulated }) => !unsimulated && cause.explains[id]).map(({ id }) => id);
}

function tryOut(candidate: Candidate, chain: Chain, facts: Facts, bench: Bench): Tried {
  const { cause } = candidate;
  const tried: Tried = { ...candidate, simulation: null };
  const messages = messagesToReproduce(chain, cause);
  const defect = defectOf(cause);
  const sglang = (
    defect ? releasesWith(defect, { ...facts, releases: facts.simulable }) : facts.simulable
  ).at(-1);
  if (tried.excluded || messages.length === 0 || sglang === undefined) return tried;

  const outcomes = [];
  for (const deployment of bench.deployments) {
    const outcome = bench.laboratory.reproduce(cause, { ...deployment, sglang }, messages);
    outcomes.push(outcome);
    if (typeof outcome !== "object") continue;
    const isSure = !defect || releasesWith(defect, facts).length === facts.releases.length;
    if (outcome.trial.inevitable) tried.score += isSure ? POINTS.inevitable : POINTS.inevitableIfRelease;
    const isTypical = !outcome.trial.requests && !deployment.workload;
    const simulation = {
      reproduced: true,
      sglang,
      takes: isTypical ? "a typical load" : outcome.trial.takes,
    };
    return { ...tried, simulation, reproduction: outcome };
  }
  if (outcomes.length === 0 || outcomes.includes(undefined)) return tried;
  const isAbsent = !outcomes.includes("unseen");
  if (isAbsent && bench.isFaithful) tried.excluded = "simulated, it does not give this message here";
  tried.score += isAbsent ? POINTS.absent : POINTS.unseen;
  return { ...tried, simulation: { reproduced: false, sglang, takes: null } };
}

function remediesOf(cause: KnownCause, simulated: Workaround[], facts: Facts): RankedCause["remedies"] {
  const remedies = simulated.map(({ text, isUpgrade }) => ({ text, upgrade: isUpgrade, simulated: true }));
  if (remedies.every(({ upgrade }) => upgrade))
    remedies.unshift({ text: cause.remedy, upgrade: false, simulated: false });
  const defect = defectOf(cause);
  const fixed = defect && rangeOf(defect, backendsWith(defect, facts)[0])?.fixed;
  if (fixed && !remedies.some(({ upgrade }) => upgrade))
    remedies.push({ text: `upgrade to ${fixed}`, upgrade: true, simulated: false });
  return remedies;
}

/** Simulates the candidates, likeliest first while the allowance lasts, and ranks them again. */
export function settleCauses(
  candidates: readonly Candidate[],
  chain: Chain,
  facts: Facts,
  bench: Bench,
): Pick<Incident, "causes" | "ruled_out"> {
  const tried = candidates.map((candidate) => tryOut(candidate, chain, facts, bench));
  // The message was printed, so if simulation leaves nothing, the commands are more likely wrong than the causes.
  const all = tried.every(({ excluded }) => excluded)
    ? tried.map((one, i) => ({ ...one, excluded: candidates[i].excluded }))
    : tried;
  const kept = all.filter(({ excluded }) => !excluded).sort((a, b) => b.score - a.score);
  const causes = kept.map(({ cause, reproduction, ...rest }, i): RankedCause => {
    const defect = defectOf(cause);
    const simulated = reproduction && i < MOST_REMEDIED ? bench.laboratory.remedies(cause, reproduction) : [];
    return {
      id: cause.id,
      kind: defect ? "defect" : cause.unmodelled ? "unmodelled" : "operation",
      summary: cause.summary ?? defect?.summary ?? "",
      score: rest.score,
      supported_by: rest.supported_by,
      assumes: rest.assumes,
      simulation: rest.simulation,
      remedies: remediesOf(cause, simulated, facts),
      check: cause.check,
    };
  });
  return {
    causes,
    ruled_out: all.flatMap(({ cause, excluded }) => (excluded ? { id: cause.id, reason: excluded } : [])),
  };
}
