import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { replayCase, replayFile, vectorFiles, VECTORS_DIRECTORY } from "./harness.js";

test.each(vectorFiles(VECTORS_DIRECTORY))("matches SGLang's recording in %s", async (name) => {
  const { passed, failures } = await replayFile(VECTORS_DIRECTORY, name);
  expect(failures).toEqual([]);
  expect(passed).toBeGreaterThan(0);
});

describe("the harness", () => {
  const vector = { params: {}, steps: [{ op: "alloc", args: {}, result: { out: [1, 2] } }] };

  function replayText(text: string) {
    const directory = mkdtempSync(join(tmpdir(), "pdsim-"));
    onTestFinished(() => rmSync(directory, { recursive: true }));
    writeFileSync(join(directory, "vectors.json"), text);
    return replayFile(directory, "vectors.json");
  }

  test.each([
    [{ out: [1, 3] }, "result.out[1] should be 2 but is 3"],
    [{ out: [1, 2, 3] }, "result.out should be [1,2] but is [1,2,3]"],
    [{ out: [1, 2], extra: null }, "result.extra should be absent but is null"],
    [{}, "result.out should be [1,2] but is absent"],
  ])("names the first difference in %j", (actual, difference) => {
    expect(replayCase(() => () => actual, vector)).toBe(`step 0 (alloc): ${difference}`);
  });

  test("fails a case whose adapter throws", () => {
    const broken = () => {
      throw new Error("no such op");
    };
    expect(replayCase(() => broken, vector)).toBe("step 0 (alloc) threw: no such op");
  });

  test("fails every case of a component without an adapter", async () => {
    const report = await replayText(JSON.stringify({ component: "unheard_of", cases: [vector, vector] }));
    expect(report).toEqual({
      passed: 0,
      failures: ['case 0: no adapter for "unheard_of"', 'case 1: no adapter for "unheard_of"'],
    });
  });

  test("fails a file that holds something else", async () => {
    expect((await replayText("[]")).failures).toEqual([expect.stringContaining("not a vector file")]);
  });
});
