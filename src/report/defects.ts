import {
  type Backend,
  BACKENDS,
  type Defect,
  DEFECTS,
  isPresent,
  rangeOf,
  type VersionRange,
} from "../catalog/defects.js";
import { findRelease, isBeyondCatalogue, NEWEST_RELEASE } from "../catalog/releases.js";
import { SCHEMA_VERSION } from "../scenario/scenario.js";
import { count, jsonText, wrap } from "./layout.js";

function rangeText({ since, fixed }: VersionRange): string {
  const start = since ? `since ${since}, ` : "";
  return fixed ? `${start}fixed in ${fixed}` : `${start}not fixed in ${NEWEST_RELEASE}`;
}

/** Which releases have a defect on one backend, as far as it bears on the release in use. */
export function presence(defect: Defect, backend: Backend, sglang: string): string {
  const range = rangeOf(defect, backend);
  if (!range || defect.opt_in) return "opt-in";
  return !range.fixed && isBeyondCatalogue(sglang)
    ? `present in ${NEWEST_RELEASE}, unknown in yours`
    : rangeText(range);
}

/** The same, over every backend. */
function releasesText(defect: Defect): string {
  if (defect.opt_in) return `opt-in, after ${NEWEST_RELEASE}`;
  const backendsByText = new Map<string, Backend[]>();
  for (const backend of BACKENDS) {
    const range = rangeOf(defect, backend);
    if (range)
      backendsByText.set(rangeText(range), [...(backendsByText.get(rangeText(range)) ?? []), backend]);
  }
  const parts = [...backendsByText].map(([text, on]) =>
    on.length === BACKENDS.length ? text : `${on.join(", ")}: ${text}`,
  );
  return parts.join("; ");
}

export const EVIDENCE: Record<Defect["evidence"], string> = {
  reported: "reported upstream",
  reproduced: "reproduced on SGLang's code, on CPU",
  read: "read in SGLang's source, not run",
};

export function defectsOf(sglang: string | undefined): Defect[] {
  if (sglang === undefined) return [...DEFECTS];
  const release = findRelease(sglang);
  return DEFECTS.filter((defect) => BACKENDS.some((backend) => isPresent(defect, release, backend)));
}

export function formatDefects(defects: readonly Defect[], sglang: string | undefined): string {
  const lines = defects.flatMap((defect) => [
    `${defect.id}  (${defect.invariant})`,
    ...wrap("  ", defect.summary),
    ...wrap("  ", `${releasesText(defect)}; ${EVIDENCE[defect.evidence]}`),
    "",
  ]);
  const beyond = sglang !== undefined && isBeyondCatalogue(sglang);
  const scope =
    sglang === undefined ? "the catalogue" : beyond ? `${NEWEST_RELEASE}, unknown in ${sglang}` : sglang;
  return `${[...lines, `${count(defects.length, "defect")} in ${scope}.`].join("\n")}\n`;
}

export function formatDefectsJson(defects: readonly Defect[], sglang: string | undefined): string {
  return jsonText({ schema_version: SCHEMA_VERSION, sglang: sglang ?? null, defects });
}

export function markdownLink(url: string): string {
  const [, repository, number] = /([^/]+)\/(?:issues|pull)\/(\d+)$/.exec(url) ?? [];
  return number ? `[${repository}#${number}](${url})` : `<${url}>`;
}

/** The page docs/defects.md. */
export function formatDefectsMarkdown(defects: readonly Defect[]): string {
  const sections = defects.map((defect) =>
    [
      `## ${defect.id}`,
      "",
      defect.summary,
      "",
      `- Breaks: \`${defect.invariant}\`${defect.requires ? `, only with ${defect.requires.join(" and ")}` : ""}`,
      `- Releases: ${releasesText(defect)}`,
      `- Where: \`${defect.where}\``,
      `- Fix: ${defect.fix}`,
      `- Evidence: ${[EVIDENCE[defect.evidence], ...defect.links.map(markdownLink)].join(", ")}`,
    ].join("\n"),
  );
  const preface = [
    "# Defect catalogue",
    "",
    "`npm run docs` generates this page from `models/sglang/defects`. The evidence named is the strongest that exists",
    "outside the simulator. Nothing was run on a GPU, and version ranges come from reading the release tags. A range",
    'with no start holds from the oldest modelled release. A fix that begins with "Proposed" is not in any modelled',
    "release; [the reference protocol](reference.md) explains how those fit together.",
  ].join("\n");
  return `${[preface, ...sections].join("\n\n")}\n`;
}
