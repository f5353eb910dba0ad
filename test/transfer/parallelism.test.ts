import { describe, expect, it } from "vitest";
import { type Story, tell } from "./support.js";

const tp = (prefill: number, decode: number) => ({
  prefill: { tp_size: prefill },
  decode: { tp_size: decode },
});
const PP = { prefill: { pp_size: 2 } };

describe("deployments that SGLang serves", () => {
  it.each<Story>([
    { sglang: "0.5.2rc1", ...tp(4, 1) },
    { sglang: "0.5.2rc1", backend: "nixl", layout: "mla", ...tp(1, 4) },
    { sglang: "0.5.10.post1", ...tp(4, 2) },
    { sglang: "0.5.10.post1", backend: "nixl", ...tp(2, 4) },
    { sglang: "0.5.10.post1", backend: "nixl", ...PP },
    { sglang: "0.5.18", kvHeads: 2, ...tp(1, 4) },
    { sglang: "0.5.18", backend: "nixl", kvHeads: 2, ...tp(1, 4) },
    { sglang: "0.5.18", backend: "nixl", ...tp(4, 2) },
    { sglang: "0.5.18", backend: "nixl", layout: "mla", ...tp(4, 1) },
    { sglang: "0.5.18", layout: "mamba", ...tp(2, 4) },
    { sglang: "0.5.18", layout: "mla", ...PP },
    { sglang: "0.5.18", backend: "nixl", layout: "mamba", ...PP },
    { sglang: "0.5.18", backend: "nixl", prefill: { pp_size: 2 }, decode: { pp_size: 2 } },
    { sglang: "0.5.18", decode: { dp_size: 2 } },
  ])("%j", (story) => {
    const { broken, responses } = tell(story);
    expect(broken).toEqual([]);
    expect(responses).toMatchObject([{ failure: undefined, outputLen: 3 }]);
  });
});

describe("deployments that only the reference serves", () => {
  it.each<[string, Story]>([
    ["data-complete", { sglang: "0.5.2rc1", ...tp(2, 4) }],
    ["data-placed", { sglang: "0.5.15", kvHeads: 2, ...tp(1, 4) }],
    ["data-placed", { sglang: "0.5.14", backend: "nixl", ...PP }],
    ["fault-contained", { sglang: "0.5.18", backend: "nixl", ...PP }],
    ["data-placed", { sglang: "0.5.18", layout: "swa", ...PP }],
    ["in-bounds", { sglang: "0.5.18", layout: "mamba", ...PP }],
  ])("breaks %s: %j", (invariant, story) => {
    expect(tell(story).broken).toContain(invariant);
    expect(tell({ ...story, sglang: "reference" }).broken).toEqual([]);
  });
});

it.each([
  ["0.5.12.post1", []],
  ["0.5.18", ["healthy-succeeds", "failure-propagates"]],
  ["reference", []],
])("NIXL on %s, with decodes of two TP sizes, breaks %j", (sglang, broken) => {
  const requests = [{ decode: 0 }, { decode: 1, at_s: 1 }];
  const story = { sglang, backend: "nixl", ...tp(1, 2), otherDecode: { tp_size: 4 }, requests } as const;
  expect(tell(story).broken).toEqual(broken);
});

it("refuses TP sizes that do not divide each other only in the reference", () => {
  const story = { kvHeads: 6, ...tp(3, 2) };
  expect(tell({ sglang: "0.5.18", ...story }).broken).not.toEqual([]);
  const { broken, responses } = tell({ sglang: "reference", ...story });
  expect(broken).toEqual([]);
  expect(responses[0].failure?.message).toContain("Attention TP mismatch");
});
