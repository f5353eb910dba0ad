// What a running server answers at /server_info: its ServerArgs, its pool and its release.
import { isRecord } from "../../catalog/hf-fields.js";
import { InputError } from "../../kernel/errors.js";
import type { FlagValue } from "../../scenario/scenario.js";
import { redact } from "../secrets.js";
import type { Source } from "../source.js";
import type { Commands } from "./commands.js";
import { launchOfFields } from "./server-args.js";
import { statedIn } from "./stated.js";

/** A scenario has no flag outside its servers, and a benchmark's result holds all this one level down. */
export function isServerInfo(text: string): boolean {
  const json = unfenced(text);
  if (!/^\s*\{/.test(json) || !json.includes('"tp_size"')) return false;
  // SGLang puts the model first, which tells an answer that is damaged too.
  return /^\s*\{\s*"model_path"/.test(json) || infoIn(json) !== undefined;
}

function unfenced(text: string): string {
  return /^```\w*\n([^]*)\n```$/.exec(text.trim())?.[1] ?? text;
}

function infoIn(text: string): Record<string, unknown> | undefined {
  try {
    const info: unknown = JSON.parse(text);
    return isRecord(info) && "model_path" in info && "tp_size" in info ? info : undefined;
  } catch {
    return undefined;
  }
}

export function readServerInfo({ name: file, text }: Source, commands: Commands): void {
  const info = infoIn(unfenced(text));
  const location = { file, line: 1 };
  if (!info)
    throw new InputError(
      "This answer of /server_info is not valid JSON. Save it whole, as a file of its own.",
      location,
    );
  const fields = Object.entries(info).map(([dest, value]) => [dest, flagValue(value)] as const);
  const launch = launchOfFields(fields, location, false);
  if (!launch) throw new InputError("This server's settings are empty.", location);
  const { version } = info;
  const tokens = Number(info.max_total_num_tokens);
  if (tokens > 0) launch.log = { location, tokens };
  if (typeof version === "string") commands.stated.push(...statedIn(`sglang: ${version}`, location));
  commands.logged.push(launch);
}

function flagValue(value: unknown): FlagValue | undefined {
  if (value === true) return true;
  if (!Array.isArray(value)) return scalar(value);
  const items = value.flatMap((item) => scalar(item) ?? []);
  return items.length > 0 ? items : undefined;
}

function scalar(value: unknown): string | number | undefined {
  if (typeof value === "number") return value;
  return typeof value === "string" && value !== "" ? redact(value) : undefined;
}
