import { type Command, Option } from "commander";
import { jsonText } from "../report/layout.js";
import { addCommonOptions } from "./common-options.js";
import { EXIT } from "./exit.js";
import { addSwitchOptions, print, switchesOf, type SwitchOptions } from "./results.js";

interface ReplayOptions extends SwitchOptions {
  format: "text" | "markdown";
}

const JSON_STEPS = 200;

export function register(program: Command): void {
  const format = new Option("--format <format>", "markdown gives a draft bug report").choices([
    "text",
    "markdown",
  ]);
  const command = program
    .command("replay")
    .description("run a saved finding again and tell it step by step")
    .argument("<file>", 'a saved finding or a scenario; "-" is standard input')
    .addOption(format.default("text"));
  addSwitchOptions(addCommonOptions(command)).action(action);
}

async function action(file: string, options: ReplayOptions): Promise<void> {
  const [{ loadReading, scenarioOf }, { replay }, { formatBugReport, formatStory, stepsOf }] =
    await Promise.all([import("./load.js"), import("../hunt/replay.js"), import("../report/story.js")]);
  const reading = await loadReading([file], options);
  const scenario = scenarioOf(reading);
  const result = replay(
    { ...scenario, defects: switchesOf(options, scenario.defects) },
    { invariant: reading.invariant },
  );
  const { finding, events: _, focus: __, requests: ___, ...basis } = result;
  process.exitCode = finding ? EXIT.findings : basis.unmodelled.length > 0 ? EXIT.inconclusive : EXIT.ok;
  if (!options.json)
    return print(options.format === "markdown" ? formatBugReport(result) : formatStory(result));
  const steps = stepsOf(result, JSON_STEPS).map(({ timeS, who, text, where }) => ({
    time_s: timeS,
    who,
    text,
    where: where ?? null,
  }));
  print(jsonText({ ...basis, findings: finding ? [finding] : [], steps }));
}
