import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { check } from "../../src/hunt/check.js";
import { readScenario } from "../../src/input/read.js";
import { PREFILL } from "../input/support.js";
import { builtCli } from "./support.js";

const { folder, main, pdsim } = builtCli();

test("a check that is stopped keeps its findings, and counts no cut-off request as failed", () => {
  const text =
    "sglang serve MiMo-V2-Flash --tp 8 --disaggregation-mode decode --disaggregation-transfer-backend nixl";
  const scenario = readScenario([{ name: "a", text }], { sglang: "0.5.10.post1", gpu: "h200" });
  const workload = {
    kind: "random",
    num_prompts: 1e6,
    random_input_len: 8,
    random_output_len: 2,
    request_rate: 1,
  } as const;
  let stopped = false;
  const result = check(
    { ...scenario, workload },
    { onProgress: (status) => (stopped ||= status().startsWith("3 of")), stopped: () => stopped },
  );
  expect(result).toMatchObject({ interrupted: true, verdict: "broken", failed: 0, runs: 0 });
  expect(result.findings[0].defects).toEqual(["nixl-v-uses-k-stride"]);
});

test("Ctrl-C ends a check with a result, even where a wrapper repeats it", async () => {
  const child = spawn(process.execPath, [
    main,
    "check",
    "-",
    "--json",
    "--num-prompts",
    "10000000",
    "--rate",
    "1",
  ]);
  // The note on the GPU is printed just before the check starts.
  child.stdin.end(`hardware: H200\n${PREFILL}`);
  await once(child.stderr, "data");
  await setTimeout(500);
  child.kill("SIGINT");
  await setTimeout(2);
  child.kill("SIGINT");
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, "exit")]);
  expect([code, JSON.parse(output)]).toMatchObject([3, { interrupted: true, verdict: "inconclusive" }]);
}, 30_000);

test("a trace is a FILE, or lies beside the scenario that names it", () => {
  mkdirSync(join(folder, "loads"));
  writeFileSync(join(folder, "loads/t.csv"), "timestamp,input_length,output_length\n0,5,2\n1000,7,2\n");
  writeFileSync(join(folder, "loads/s.yaml"), "workload: { kind: trace, file: t.csv, time_unit: ms }");
  expect(pdsim(["show", "-", "loads/s.yaml"], PREFILL).stdout).toContain("rows=2");
  expect(pdsim(["show", "-", "loads/t.csv", "--time-unit", "ms"], PREFILL).stdout).toContain("rows=2");
});
