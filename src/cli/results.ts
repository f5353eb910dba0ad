import { type Command, InvalidArgumentError, Option } from "commander";
import type { Finding } from "../hunt/finding.js";
import type { Verdict } from "../hunt/verdict.js";
import { InputError } from "../kernel/errors.js";
import type { Saved } from "../report/findings.js";
import { jsonText } from "../report/layout.js";
import { printable } from "../report/printable.js";
import type { CommonOptions } from "./common-options.js";
import { EXIT } from "./exit.js";

export interface SwitchOptions extends CommonOptions {
  with?: string[];
  without?: string[];
}

export interface VerdictOptions extends SwitchOptions {
  failOn?: "load" | "fault";
}

export const EXIT_OF_VERDICT: Record<Verdict, number> = {
  clean: EXIT.ok,
  broken: EXIT.findings,
  inconclusive: EXIT.inconclusive,
};

const DEFAULT_FOLDER = "findings";

function collectIds(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",")];
}

export function addSwitchOptions(command: Command): Command {
  return command
    .option("--with <defect>", "switch a defect on, whatever the release has; may be repeated", collectIds)
    .option(
      "--without <defect>",
      "switch a defect off, to see whether its fix holds; may be repeated",
      collectIds,
    );
}

export function addVerdictOptions(command: Command): Command {
  const failOn = new Option(
    "--fail-on <trigger>",
    "also exit 1 for findings that take another load, or a fault",
  );
  return addSwitchOptions(command).addOption(failOn.choices(["load", "fault"]));
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = /^\d+$/.test(text) ? Number(text) : NaN;
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most.toLocaleString("en-US")}.`);
  };
}

/** The input's defect switches with the command line's laid over them. */
export function switchesOf(
  options: SwitchOptions,
  given?: Record<string, boolean>,
): Record<string, boolean> | undefined {
  const { with: on = [], without: off = [] } = options;
  const both = on.find((id) => off.includes(id));
  if (both) throw new InputError(`${both} is given to both --with and --without. Give it to one.`);
  if (on.length + off.length === 0) return given;
  return {
    ...given,
    ...Object.fromEntries([...on.map((id) => [id, true]), ...off.map((id) => [id, false])]),
  };
}

export function print(text: string): void {
  process.stdout.write(printable(text));
}

/** On standard error, since standard output is the result's alone. */
export function note(text: string): void {
  process.stderr.write(`note: ${printable(text)}\n`);
}

/** Saves the findings and prints the result. JSON holds them whole, so with it they are saved only if `--out` asks. */
export async function publish(
  result: { findings: readonly Finding[] },
  { json, out }: CommonOptions,
  format: (saved: Saved) => string,
  to: NodeJS.WritableStream = process.stdout,
): Promise<void> {
  let saved: Saved = new Map();
  let unsaved: InputError | undefined;
  if (out !== undefined || !json) {
    const { saveFindings } = await import("../node/findings.js");
    try {
      saved = await saveFindings(result.findings, out ?? DEFAULT_FOLDER);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      unsaved = error;
    }
  }
  to.write(printable(json ? jsonText(result) : format(saved)));
  // The result matters more than the files, unless they were asked for.
  if (unsaved && out !== undefined) throw unsaved;
  if (unsaved) note(`${unsaved.message} --out names another folder.`);
}
