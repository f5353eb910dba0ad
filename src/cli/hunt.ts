import { join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { HuntResult } from "../hunt/result.js";
import { jsonText } from "../report/layout.js";
import { addCommonOptions, type CommonOptions } from "./common-options.js";
import { EXIT, interruption } from "./exit.js";
import { addHtmlOption, type HtmlOptions, saveReport } from "./output-file.js";
import {
  addJobsOption,
  addShardOption,
  type JobOptions,
  jobsOf,
  type ShardOptions,
  stemOf,
} from "./parallel-options.js";
import { Progress } from "./progress.js";
import { addSwitchOptions, publish, switchesOf, type SwitchOptions, wholeNumber } from "./results.js";
import { expectShortRuns } from "./v8.js";

interface HuntOptions extends SwitchOptions, JobOptions, ShardOptions, HtmlOptions {
  budget?: number;
  runs?: number;
}

const DEFAULT_BUDGET_S = 30;
/** Node's timers go no further than 24 days. */
const MOST_BUDGET_S = 2_000_000;
const MOST_RUNS = 2_000_000_000;

export function register(program: Command): void {
  const budget = new Option("--budget <seconds>", `how long to search (default: ${DEFAULT_BUDGET_S})`);
  const command = program
    .command("hunt")
    .description("search deployments, loads and faults for violations")
    .addOption(budget.argParser(parseSeconds))
    .option(
      "--runs <n>",
      "how many scenarios to run; the result then depends only on the seed",
      wholeNumber(1, MOST_RUNS),
    );
  addHtmlOption(addShardOption(addJobsOption(command)));
  addSwitchOptions(addCommonOptions(command)).action(action);
}

function parseSeconds(text: string): number {
  const seconds = Number(text.replace(/s$/, ""));
  if (seconds > 0 && seconds <= MOST_BUDGET_S) return seconds;
  throw new InvalidArgumentError("Give a number of seconds, such as 20.");
}

async function action(options: HuntOptions): Promise<void> {
  expectShortRuns();
  const { runs, shard, budget = runs === undefined ? DEFAULT_BUDGET_S : undefined } = options;
  const interrupt = interruption();
  const timer = budget === undefined ? undefined : setTimeout(() => interrupt.abort(), budget * 1000);
  try {
    const [{ loadOptions }, { huntOnThreads }] = await Promise.all([
      import("./load.js"),
      import("../node/hunt-pool.js"),
    ]);
    const { sglang, gpu, model, seed } = await loadOptions(options);
    const spec = { sglang, gpu, model, seed, runs, shard, defects: switchesOf(options) };
    const progress = new Progress();
    const result = await huntOnThreads(spec, {
      jobs: jobsOf(options),
      signal: interrupt.signal,
      onProgress: (done, found) =>
        progress.update(() => `${done.toLocaleString("en-US")} scenarios, ${found} findings`),
    });
    progress.clear();
    await publishHunt(result, options);
  } finally {
    clearTimeout(timer);
  }
}

export async function publishHunt(result: HuntResult, options: CommonOptions & HtmlOptions): Promise<void> {
  const [{ formatHunt }, { writeFileAtomic }] = await Promise.all([
    import("../report/hunt.js"),
    import("../node/files.js"),
  ]);
  const { findings, runs, shard } = result;
  // A short search leaves some shards with no episode, which is no reason for their jobs to fail.
  process.exitCode = findings.length > 0 ? EXIT.findings : runs > 0 || shard ? EXIT.ok : EXIT.inconclusive;
  await publish(result, options, (saved) => formatHunt(result, saved));
  if (shard && options.out !== undefined)
    await writeFileAtomic(join(options.out, `${stemOf("hunt", shard)}.json`), jsonText(result));
  await saveReport(options, ({ huntReport }) => huntReport(result));
}
