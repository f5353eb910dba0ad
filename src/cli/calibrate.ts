import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { InputError } from "../kernel/errors.js";
import { jsonText } from "../report/layout.js";
import { SCHEMA_VERSION } from "../scenario/scenario.js";
import { addCommonOptions, type CommonOptions } from "./common-options.js";
import { Progress } from "./progress.js";
import { print } from "./results.js";

const LAUNCHES = /sglang\.launch_server|dynamo\.sglang|\bsglang serve\b/;

export function register(program: Command): void {
  const command = program
    .command("calibrate")
    .description("fit the timing to your own bench_serving results, and save it for the other commands")
    .argument("<file...>", "launch commands or scenario files, and bench_serving's JSONL or printed tables");
  addCommonOptions(command).action(action);
}

/** Only a place that was asked for is overwritten. */
function destination(out: string | undefined): string {
  if (out !== undefined) return /\.json$/i.test(out) ? out : join(out, "calibration.json");
  for (let n = 1; ; n++) {
    const file = n === 1 ? "calibration.json" : `calibration-${n}.json`;
    if (!existsSync(file)) return file;
  }
}

async function action(files: string[], options: CommonOptions): Promise<void> {
  const [
    load,
    { readSource, writeFileAtomic },
    { readLeniently },
    bench,
    { calibrate },
    { formatCalibration },
  ] = await Promise.all([
    import("./load.js"),
    import("../node/files.js"),
    import("../input/read.js"),
    import("../input/bench-results.js"),
    import("../study/calibrate.js"),
    import("../report/calibrate.js"),
  ]);
  const readOptions = await load.loadOptions(options);
  const sources = await Promise.all(
    [...new Set([...files, options.calibration ?? []].flat())].map(readSource),
  );
  const results = sources.filter(bench.holdsResults);
  const others = sources.filter((source) => !results.includes(source));
  // A pasted session may hold both.
  const pasted = others.some(({ name }) => name !== options.calibration)
    ? []
    : results.filter(({ text }) => LAUNCHES.test(text));
  const launches = [...pasted, ...others];
  if (results.length === 0)
    throw new InputError(
      "No file holds bench_serving's results. Add what its --output-file wrote, or its printed table, in UTF-8.",
    );
  if (launches.length === 0)
    throw new InputError("No file describes the servers. Add their launch commands.");

  const runs = bench.readBenchResults(results);
  const scenario = load.scenarioOf(readLeniently(launches, readOptions));
  const progress = new Progress();
  const result = calibrate(scenario, runs, { onProgress: (status) => progress.update(status) });
  progress.clear();
  const file = destination(options.out);
  const saved = { schema_version: SCHEMA_VERSION, calibration: result.calibration };
  await writeFileAtomic(file, jsonText(saved));
  print(options.json ? jsonText({ ...result, file }) : formatCalibration(result, file));
}
