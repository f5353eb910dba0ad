import { basename, join } from "node:path";
import type { Command } from "commander";
import type { Subject } from "../explorer/payload.js";
import { InputError } from "../kernel/errors.js";
import { jsonText } from "../report/layout.js";
import { addCommonOptions } from "./common-options.js";
import { addLoadOptions, type LoadOptions, withLoad } from "./load-options.js";
import { addHtmlOption, type HtmlOptions } from "./output-file.js";
import { addSwitchOptions, print, switchesOf, type SwitchOptions } from "./results.js";

type ExploreOptions = SwitchOptions & LoadOptions & HtmlOptions;

const DEFAULT_NAME = "pdsim-explorer.html";

export function register(program: Command): void {
  const command = program
    .command("explore")
    .description("write a page that shows a run step by step; with no file, it opens on the lessons")
    .argument("[file...]", 'launch commands, a scenario or a saved finding; "-" is standard input');
  addHtmlOption(command, `the page to write (default: ${DEFAULT_NAME}, in the --out folder)`);
  addLoadOptions(addSwitchOptions(addCommonOptions(command))).action(action);
}

async function subjectOfFiles(files: string[], options: ExploreOptions): Promise<Subject> {
  const [{ loadReading, scenarioOf }, { subjectOf }, { drawableDeployment }] = await Promise.all([
    import("./load.js"),
    import("../explorer/payload.js"),
    import("../explorer/recording/recorder.js"),
  ]);
  const reading = await loadReading(files, options);
  const loaded = await withLoad(scenarioOf(reading), options);
  const scenario = { ...loaded, defects: switchesOf(options, loaded.defects) };
  drawableDeployment(scenario);
  const title = files.map((file) => (file === "-" ? "Standard input" : basename(file))).join(", ");
  return subjectOf(title, scenario, reading.invariant);
}

async function action(files: string[], options: ExploreOptions): Promise<void> {
  const [{ writePage }, { SCHEMA_VERSION }] = await Promise.all([
    import("../node/page.js"),
    import("../scenario/scenario.js"),
  ]);
  const { html, out, json, ...ofRun } = options;
  const [unused] = files.length === 0 ? Object.keys(ofRun) : [];
  if (unused)
    throw new InputError(
      `--${unused.replace(/[A-Z]/g, "-$&").toLowerCase()} applies to a file's deployment. Give a file, or leave it out.`,
    );
  const path = html ?? join(out ?? "", DEFAULT_NAME);
  const subjects = files.length > 0 ? [await subjectOfFiles(files, options)] : [];
  await writePage(path, { kind: "explorer", subjects });
  print(
    json
      ? jsonText({ schema_version: SCHEMA_VERSION, path })
      : `Wrote ${path}. Open it in a browser; it needs no network.\n`,
  );
}
