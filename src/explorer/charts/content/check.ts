import type { CheckResult } from "../../../hunt/check.js";
import type { Alternative, CombinedResult } from "../../../input/check-each.js";
import { failingOf, olderLines, outcomeOf, verdictLines } from "../../../report/check.js";
import { basisLines, unmodelledLines } from "../../../report/findings.js";
import { count } from "../../../report/layout.js";
import { paragraphsOf } from "../../../report/paragraphs.js";
import type { Scenario } from "../../../scenario/scenario.js";
import type { Subject } from "../../payload.js";
import { findingsBlock, givenSubject, releasesBlock } from "./findings.js";
import { type Block, type Report, type Section, section } from "./model.js";

function checkBasisLines(result: CheckResult): string[] {
  return [...unmodelledLines(result, result.withheld), ...basisLines(result)];
}

function prose(lines: string[]): Block {
  return { type: "prose", paragraphs: paragraphsOf(lines) };
}

/** Each takes about 3 kB of the page. An input's alternatives share this many. */
const MOST_LESSER = 48;

function sectionsOf(result: CheckResult, subjects: Subject[], most = Infinity): Section[] {
  const failing = failingOf(result);
  const others = result.findings.filter((finding) => !failing.includes(finding));
  const shown = others.slice(0, most);
  const more = `and ${others.length - shown.length} more; --pick gives one alternative a report of its own.`;
  return [
    ...section("What breaks", findingsBlock(failing, subjects, { open: true })),
    ...section("Older releases", prose(olderLines(result))),
    ...section(
      "Lesser findings, or those that take another load or a fault",
      findingsBlock(shown, subjects),
      shown.length < others.length && prose([more]),
    ),
    ...section("Which releases have these defects", releasesBlock([...failing, ...shown], result.sglang)),
  ];
}

function singleReport(result: CheckResult, scenario: Scenario): Omit<Report, "kind" | "command" | "verdict"> {
  const { completed, requests, runs, findings } = result;
  const subjects: Subject[] = [];
  const sections = sectionsOf(result, subjects);
  const failing = failingOf(result).length;
  const tile = (label: string, value: number, note: string): Report["tiles"][number] => ({
    label,
    value: value.toLocaleString("en-US"),
    note,
  });
  return {
    subjects: [...subjects, givenSubject(scenario)],
    answer: paragraphsOf(verdictLines(result)),
    tiles: [
      tile("Completed", completed, `of ${count(requests, "request")}`),
      tile("Breaking findings", failing, "under this load, or idle"),
      tile("Other findings", findings.length - failing, "listed below"),
      tile("Searched", runs, "other loads and faults"),
    ],
    basis: paragraphsOf(checkBasisLines(result)),
    sections,
  };
}

function combinedReport({ alternatives }: CombinedResult): ReturnType<typeof singleReport> {
  const subjects: Subject[] = [];
  const sections = alternatives.flatMap(({ number, label, result, refused }) => [
    ...section(
      `Alternative ${number}: ${label}`,
      result
        ? prose([...verdictLines(result), "", ...checkBasisLines(result)])
        : !!refused && prose([refused]),
    ),
    ...(result ? sectionsOf(result, subjects, Math.floor(MOST_LESSER / alternatives.length)) : []).map(
      ({ title, blocks }) => ({
        title: `${number} · ${title}`,
        blocks,
      }),
    ),
  ]);
  const answer = [
    { text: `The input holds ${alternatives.length} alternatives, each checked on its own.` },
    ...alternatives.map((one) => ({ label: `Alternative ${one.number}`, text: outcomeOf(one) })),
  ];
  return { subjects, answer, tiles: [], basis: [], sections };
}

export function checkReport(result: CheckResult | CombinedResult, input: Scenario | Alternative[]): Report {
  const body = "alternatives" in result ? combinedReport(result) : singleReport(result, input as Scenario);
  return { kind: "report", command: "check", verdict: result.verdict, ...body };
}
