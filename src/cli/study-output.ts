import { join } from "node:path";
import { type Command, Option } from "commander";
import { jsonText } from "../report/layout.js";
import type { CommonOptions } from "./common-options.js";
import type { HtmlOptions } from "./output-file.js";
import { print } from "./results.js";

export interface OutputOptions extends CommonOptions, HtmlOptions {
  csv?: boolean;
}

export function addCsvOption(command: Command): Command {
  return command.addOption(new Option("--csv", "print CSV").conflicts("json"));
}

/** Prints a study in the form asked for. With `--out` it is also saved in every form, as `stem.EXTENSION`. */
export async function publishStudy(
  result: object,
  stem: string,
  { json, csv, out }: OutputOptions,
  formats: { txt: () => string; csv?: () => string; sh?: () => string },
): Promise<void> {
  const all = { ...formats, json: () => jsonText(result) };
  print((json ? all.json : csv && all.csv ? all.csv : all.txt)());
  if (out === undefined) return;
  const { writeFileAtomic } = await import("../node/files.js");
  for (const [extension, format] of Object.entries(all))
    await writeFileAtomic(join(out, `${stem}.${extension}`), format());
}
