// Simulated requests and scenarios per CPU-second, through the library. Usage: npm run bench
import { createRun, hunt, type RandomWorkload, type Scenario, simulate } from "pdsim";

function fleet(load: Partial<RandomWorkload>, flags: Record<string, number> = {}): Scenario {
  const lengths = { random_input_len: 1024, random_output_len: 256, random_range_ratio: 1 };
  return {
    gpu: "h100",
    model: "Llama-3.1-8B",
    servers: [
      { role: "prefill", count: 4, flags },
      { role: "decode", count: 4, flags },
    ],
    workload: { kind: "random", ...lengths, request_rate: 88, ...load },
  };
}

function measure(name: string, unit: string, work: () => number): void {
  const start = process.cpuUsage();
  const done = work();
  const { user, system } = process.cpuUsage(start);
  const rate = Math.round(done / ((user + system) / 1e6));
  console.log(`${name.padEnd(58)}${rate.toLocaleString("en-US").padStart(8)} ${unit} per CPU-second`);
}

const requests = (name: string, scenario: Scenario, check = false): void =>
  measure(name, "requests", () => simulate(scenario, { check }).completed);

requests("run: 200,000 of 1,024 + 256, page size 1", fleet({ num_prompts: 200_000 }));
requests("run: the same, page size 64", fleet({ num_prompts: 200_000 }, { page_size: 64 }));
requests("run: 50,000 at TP 8", fleet({ num_prompts: 50_000 }, { tp_size: 8 }));
for (const model of ["gpt-oss-20b", "Qwen3.5-27B"])
  requests(`run: 50,000 on ${model}`, { ...fleet({ num_prompts: 50_000, request_rate: 20 }), model });
requests(
  "run: 50,000 of 16,384 + 256",
  fleet({ num_prompts: 50_000, random_input_len: 16_384, request_rate: 4 }),
);
requests("run: 20,000 all at once", fleet({ num_prompts: 20_000, request_rate: undefined }));
requests("run --check: 20,000 of 1,024 + 256", fleet({ num_prompts: 20_000 }), true);
measure(
  "an idle year",
  "days",
  () => createRun({ ...fleet({ num_prompts: 1 }), idle_s: 365 * 86_400 }).finish().nowUs / 86_400e6,
);
measure("hunt on reference", "scenarios", () => hunt({ sglang: "reference", runs: 40_000 }).runs);
