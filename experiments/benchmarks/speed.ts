// Times whole processes: pdsim's commands and the yardstick, in turn.
// Usage: npm run bench [-- SECTION...], of peer, commands, scaling, memory and wide. The default is all.
import { closeSync, mkdtempSync, openSync, readdirSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RandomWorkload, Scenario, ServerSpec } from "pdsim";
import { type Cost, median, pdsim, timed } from "./timed.js";

const ROUNDS = 3;
const REPORTS = "experiments/reports";
const ROUND_ROBIN = { prefill_policy: "round_robin", decode_policy: "round_robin" } as const;

interface Fleet extends Partial<RandomWorkload> {
  model?: string;
  gpu?: string;
  workers?: number;
  roles?: ServerSpec["role"][];
  flags?: ServerSpec["flags"];
  router?: Scenario["router"];
}

function fleet(changes: Fleet): Scenario {
  const {
    model = "Llama-3.1-8B",
    gpu = "h100",
    workers = 4,
    roles = ["prefill", "decode"],
    flags,
    router,
    ...load
  } = changes;
  const lengths = { random_input_len: 1024, random_output_len: 256, random_range_ratio: 1 };
  return {
    gpu,
    model,
    router,
    servers: roles.map((role) => ({ role, count: workers, flags })),
    workload: { kind: "random", ...lengths, request_rate: 88, ...load },
  };
}

function run(options: string, changes: Fleet): Cost {
  return pdsim(`run - --json ${options}`.trim(), fleet(changes));
}

/** What a run completed, or a hunt searched, for each CPU-second. */
function rateOf({ stdout, cpuS }: Cost): number {
  const { completed, runs } = JSON.parse(stdout) as { completed?: number; runs: number };
  return (completed ?? runs) / cpuS;
}

function whole(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

function print(work: string, figure: string, target = "", met?: boolean): void {
  const verdict = met === undefined ? "" : `target ${target}: ${met ? "met" : "MISSED"}`;
  console.log(`  ${work.padEnd(52)}${figure.padEnd(42)}${verdict}`.trimEnd());
}

function repeated(measure: () => number): number {
  return median(Array.from({ length: ROUNDS }, measure));
}

function peer(): void {
  const rows = [
    { options: "--counted", num_prompts: 200_000, target: 28 },
    { options: "--counted", num_prompts: 200_000, router: ROUND_ROBIN, target: 28 },
    { options: "", num_prompts: 200_000, target: 6 },
    { options: "", num_prompts: 200_000, router: ROUND_ROBIN, target: 6 },
    { options: "--check", num_prompts: 20_000, target: 1 },
  ];
  const rounds = Array.from({ length: ROUNDS }, () => [
    rateOf(timed(["experiments/benchmarks/yardstick.mjs"])),
    ...rows.map(({ options, num_prompts, router }) => rateOf(run(options, { num_prompts, router }))),
  ]);
  const [yardstick, ...rates] = rounds[0].map((_, i) => median(rounds.map((round) => round[i])));
  print("inference-lab's npm build, 10,000 requests", `${whole(yardstick)} a CPU-second`);
  rows.forEach(({ options, num_prompts, router, target }, i) => {
    const ratio = rates[i] / yardstick;
    const figure = `${whole(rates[i])} a CPU-second, ${ratio.toFixed(1)} times`;
    print(
      `${`run ${options}`.trim()}, ${whole(num_prompts)} requests${router ? ", round_robin" : ""}`,
      figure,
      `${target} times`,
      ratio >= target,
    );
  });
}

function commands(): void {
  const [one, two] = [1, 2].map((jobs) =>
    pdsim(`hunt --sglang reference --runs 100000 --json --jobs ${jobs}`),
  );
  const [rate, gain] = [rateOf(one), one.wallS / two.wallS];
  print("hunt on reference, 100,000 scenarios", `${whole(rate)} a CPU-second`, "2,000", rate >= 2000);
  print("the same with --jobs 2", `${gain.toFixed(2)} times the rate`, "1.8 times", gain >= 1.8);
  const within = (command: string, file: string, limitS: number): void => {
    const wallS = repeated(() => pdsim(`${command} ${REPORTS}/${file} --json`).wallS);
    print(`${command} ${file}`, `${wallS.toFixed(2)} s`, `${limitS} s`, wallS < limitS);
  };
  for (const file of readdirSync(REPORTS)) if (file.endsWith(".sh")) within("check", file, 3);
  within("show", "nixl-not-found.sh", 0.3);
}

function scaling(): void {
  const base = { num_prompts: 50_000, flags: { max_total_tokens: 40_000 }, request_rate: 22 };
  const baseS = run("", base).cpuS;
  for (const [work, changes] of Object.entries({
    requests: { num_prompts: 500_000 },
    workers: { workers: 40 },
    "workers, requests and rate": { workers: 40, num_prompts: 500_000, request_rate: 220 },
    "pool size": { flags: { max_total_tokens: 400_000 } },
  })) {
    const ratio = run("", { ...base, ...changes }).cpuS / baseS;
    print(`ten times the ${work}`, `${ratio.toFixed(1)} times the time`, "11 times", ratio <= 11);
  }
}

/** Rows of Mooncake's form, each a prompt of 20 blocks of which the first 4 are shared with a thousand others. */
function writeTrace(path: string, bytes: number): void {
  const file = openSync(path, "w");
  for (let row = 0, written = 0; written < bytes;) {
    const lines = Array.from({ length: 1000 }, () => {
      const hash_ids = Array.from(
        { length: 20 },
        (_, i) => 1e8 + 20 * (i < 4 ? row - (row % 1000) : row) + i,
      );
      return JSON.stringify({ timestamp: 250 * row++, input_length: 10_000, output_length: 16, hash_ids });
    });
    written += writeSync(file, `${lines.join("\n")}\n`);
  }
  closeSync(file);
}

function memory(): void {
  const within = (work: string, { peakMb, cpuS }: Cost): void =>
    print(work, `${whole(peakMb)} MB, ${whole(cpuS)} CPU-seconds`, "300 MB", peakMb < 300);
  within("run, 1,000,000 requests", run("", { num_prompts: 1_000_000 }));
  const folder = mkdtempSync(join(tmpdir(), "pdsim-bench-"));
  try {
    const trace = join(folder, "trace.jsonl");
    writeTrace(trace, 1e9);
    within(
      "run --counted, a 1 GB trace",
      timed(
        ["dist/cli/main.js", "run", "-", "--json", "--counted", "--trace", trace],
        JSON.stringify(fleet({})),
      ),
    );
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function wide(): void {
  const dp32 = {
    tp_size: 32,
    dp_size: 32,
    enable_dp_attention: true,
    chunked_prefill_size: 262_144,
    mem_fraction_static: 0.8,
  };
  const loads: Record<string, Fleet> = {
    "pages of 64": { flags: { page_size: 64 } },
    "8 colocated workers": { roles: ["colocated"], workers: 8 },
    "Llama-3.1-70B at TP 8": { model: "Llama-3.1-70B", flags: { tp_size: 8 }, request_rate: 30 },
    "prompts of 16,384, 4 a second": { random_input_len: 16_384, request_rate: 4 },
    "low load: 2 a second": { request_rate: 2 },
    "overload: 200 a second, round_robin": { request_rate: 200, router: ROUND_ROBIN },
    "overload in which a third of requests time out": { request_rate: 300 },
    "gpt-oss-20b (sliding window), 20 a second": { model: "gpt-oss-20b", request_rate: 20 },
    "Qwen3.5-27B (Mamba), 20 a second": { model: "Qwen3.5-27B", request_rate: 20 },
    "DeepSeek-R1 at DP 32, 8,192 + 1,024, 1,024 open": {
      model: "DeepSeek-R1",
      gpu: "gb200",
      workers: 1,
      flags: dp32,
      random_input_len: 8192,
      random_output_len: 1024,
      request_rate: undefined,
      max_concurrency: 1024,
    },
  };
  for (const [work, changes] of Object.entries(loads)) {
    const [counted, indexed] = ["--counted", ""].map((options) =>
      whole(rateOf(run(options, { num_prompts: 50_000, ...changes }))),
    );
    print(work, `${counted} counted, ${indexed} indexed`);
  }
}

const SECTIONS: Record<string, () => void> = { peer, commands, scaling, memory, wide };
const asked = process.argv.slice(2);
for (const name of asked.length > 0 ? asked : Object.keys(SECTIONS)) {
  if (!Object.hasOwn(SECTIONS, name))
    throw new Error(`No section is called ${name}: ${Object.keys(SECTIONS).join(", ")}.`);
  console.log(name);
  SECTIONS[name]();
}
