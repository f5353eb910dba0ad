import { availableParallelism } from "node:os";
import { type Command, InvalidArgumentError, Option } from "commander";
import { addCommonOptions } from "./common-options.js";
import { EXIT } from "./exit.js";
import { Progress } from "./progress.js";
import { addSwitchOptions, publish, switchesOf, type SwitchOptions, wholeNumber } from "./results.js";

interface HuntOptions extends SwitchOptions {
  budget?: number;
  runs?: number;
  jobs?: number;
  shard?: { index: number; count: number };
}

const DEFAULT_BUDGET_S = 30;
/** Node's timers go no further than 24 days. */
const MOST_BUDGET_S = 2_000_000;
const MOST_RUNS = 2_000_000_000;
const MOST_JOBS = 256;
/** By default. Each thread finds the shallow defects for itself, so more of them need a longer budget to pay. */
const DEFAULT_JOBS = 8;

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
    )
    .option("--jobs <n>", `threads (default: one a core, up to ${DEFAULT_JOBS})`, wholeNumber(1, MOST_JOBS))
    .option("--shard <i/n>", "do the i-th of n parts of the search", parseShard);
  addSwitchOptions(addCommonOptions(command)).action(action);
}

function parseSeconds(text: string): number {
  const seconds = Number(text.replace(/s$/, ""));
  if (seconds > 0 && seconds <= MOST_BUDGET_S) return seconds;
  throw new InvalidArgumentError("Give a number of seconds, such as 20.");
}

function parseShard(text: string): { index: number; count: number } {
  const [index, count] = (/^(\d{1,6})\/(\d{1,6})$/.exec(text) ?? []).slice(1).map(Number);
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError("Give I/N with I from 1 to N, such as 2/8.");
}

async function action(options: HuntOptions): Promise<void> {
  const { runs, shard, budget = runs === undefined ? DEFAULT_BUDGET_S : undefined } = options;
  const interrupt = new AbortController();
  // The first Ctrl-C keeps what has been found. A second ends the process.
  process.once("SIGINT", () => interrupt.abort());
  const timer = budget === undefined ? undefined : setTimeout(() => interrupt.abort(), budget * 1000);
  try {
    const [{ loadOptions }, { huntOnThreads }, { formatHunt }] = await Promise.all([
      import("./load.js"),
      import("../node/hunt-pool.js"),
      import("../report/hunt.js"),
    ]);
    const { sglang, gpu, model, seed } = await loadOptions(options);
    const spec = { sglang, gpu, model, seed, runs, shard, defects: switchesOf(options) };
    const progress = new Progress();
    const result = await huntOnThreads(spec, {
      jobs: options.jobs ?? Math.min(availableParallelism(), DEFAULT_JOBS),
      signal: interrupt.signal,
      onProgress: (done, found) =>
        progress.update(() => `${done.toLocaleString("en-US")} scenarios, ${found} findings`),
    });
    progress.clear();
    process.exitCode =
      result.findings.length > 0 ? EXIT.findings : result.runs > 0 ? EXIT.ok : EXIT.inconclusive;
    await publish(result, options, (saved) => formatHunt(result, saved));
  } finally {
    clearTimeout(timer);
  }
}
