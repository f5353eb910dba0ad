import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import workarounds from "../../models/sglang/workarounds.json" with { type: "json" };
import { TIMELINES } from "../../src/catalog/behaviour.js";
import { findDefect } from "../../src/catalog/defects.js";
import { versionOrder } from "../../src/catalog/releases.js";
import { DEFECTS, INVARIANTS } from "../../src/index.js";
import { defectsOf, formatDefectsMarkdown, presence } from "../../src/report/defects.js";

test.each(DEFECTS.map((defect) => [defect.id, defect] as const))("%s is well formed", (id, defect) => {
  expect(DEFECTS.filter((other) => other.id === id)).toHaveLength(1);
  expect(INVARIANTS.map(({ name }) => name)).toContain(defect.invariant);
  for (const required of defect.requires ?? []) expect(findDefect(required).id).not.toBe(id);
  for (const [component, fields] of Object.entries(defect.sets)) {
    const { base, changes } = TIMELINES[component as keyof typeof TIMELINES];
    const reference = Object.assign({}, base, ...Object.values(changes));
    for (const [field, value] of Object.entries(fields!)) {
      expect(typeof value).toBe(typeof reference[field]);
      expect(value).not.toEqual(reference[field]);
    }
  }
  for (const { since = "0.0.0", fixed = "nightly" } of Object.values(defect.releases)) {
    expect(versionOrder(since)).toBeLessThan(versionOrder(fixed));
  }
  if (defect.evidence === "reported") expect(defect.links).not.toEqual([]);
});

test("releases change only fields that exist, and workarounds name only defects that do", () => {
  for (const { base, changes } of Object.values(TIMELINES)) {
    for (const change of Object.values(changes))
      expect(Object.keys(base)).toEqual(expect.arrayContaining(Object.keys(change)));
  }
  expect(DEFECTS.map(({ id }) => id)).toEqual(expect.arrayContaining(Object.keys(workarounds)));
});

test("a release has the defects whose range it is in, and a newer build is not vouched for", () => {
  const has = (sglang: string) => defectsOf(sglang).some(({ id }) => id === "mamba-map-smaller-than-slots");
  expect(["0.5.9", "0.5.10", "0.5.10.post1", "0.5.11", "reference"].map(has)).toEqual([
    false,
    true,
    true,
    false,
    false,
  ]);
  for (const build of ["0.5.19", "nightly", "0.6.0.dev12+gabc"]) {
    expect(presence(findDefect("nixl-v-uses-k-stride"), "nixl", build)).toBe(
      "present in 0.5.18, unknown in yours",
    );
  }
});

test("docs/defects.md is what `npm run docs` would write", () => {
  expect(readFileSync("docs/defects.md", "utf8")).toBe(formatDefectsMarkdown(DEFECTS));
});
