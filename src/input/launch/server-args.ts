import { flagByDest, isUnmodelled } from "../../catalog/flags.js";
import type { SourceLocation } from "../../kernel/errors.js";
import type { FlagValue } from "../../scenario/scenario.js";
import { isSecretFlag, parseNumber } from "../flag-values.js";
import { MAX_COMMAND_CHARS } from "../limits.js";
import { Problems } from "../problems.js";
import { redact } from "../secrets.js";
import type { Launch } from "./server.js";

const MARKER = "server_args=ServerArgs(";
/** Python's repr: a string, a bracket, a comma, or a run of anything else. */
const TOKEN = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[[\](){},]|[^[\](){},'"]+/gy;
/** Of the harmless fields, only those that tell servers and models apart are worth keeping. */
const IDENTITY = new Set(["host", "port", "dist_init_addr", "node_rank", "base_gpu_id", "served_model_name"]);

/** A field that is off or empty has no value. */
export type Field = readonly [string, FlagValue | undefined];

/** Reads the line that a server logs as it starts. Undefined for any other line. */
export function readServerArgs(text: string, file: string, line: number): Launch | undefined {
  const start = text.indexOf(MARKER);
  if (start < 0) return undefined;
  const { fields, closed } = splitFields(text.slice(start + MARKER.length, start + MAX_COMMAND_CHARS));
  const values = fields.flatMap((field): Field[] => {
    const [, dest, repr] = /^\s*(\w+)=(.*)$/s.exec(field) ?? [];
    return dest === undefined ? [] : [[dest, pythonValue(repr.trim())]];
  });
  return launchOfFields(values, { file, line }, !closed);
}

/** A server from the `ServerArgs` that it reports, which SGLang has already filled in. */
export function launchOfFields(
  fields: readonly Field[],
  location: SourceLocation,
  cutShort: boolean,
): Launch | undefined {
  const flags = new Map<string, FlagValue>();
  for (const [dest, value] of fields) {
    if (value !== undefined && isWorthKeeping(dest, value)) flags.set(dest, value);
  }
  if (flags.size === 0) return undefined;

  // SGLang logs the chunk size after dividing it among the DP ranks.
  const [chunk, dpSize] = [flags.get("chunked_prefill_size"), flags.get("dp_size")];
  if (
    flags.has("enable_dp_attention") &&
    typeof chunk === "number" &&
    typeof dpSize === "number" &&
    chunk > 0
  ) {
    flags.set("chunked_prefill_size", chunk * dpSize);
  }
  const lines = new Map([...flags.keys()].map((dest) => [dest, location.line]));
  return {
    flags,
    lines,
    unsettled: new Map(),
    env: {},
    location,
    loggedAt: [location],
    problems: new Problems(),
    cutShort,
  };
}

/** A last field with nothing after it may be cut in the middle, so it is dropped. */
function splitFields(text: string): { fields: string[]; closed: boolean } {
  const fields: string[] = [];
  let field = "";
  let depth = 0;
  for (const [token] of text.matchAll(TOKEN)) {
    if (depth === 0 && (token === "," || token === ")")) {
      fields.push(field);
      field = "";
      if (token === ")") return { fields, closed: true };
      continue;
    }
    if (/^[[({]$/.test(token)) depth++;
    if (/^[\])}]$/.test(token)) depth--;
    field += token;
  }
  return { fields, closed: false };
}

function pythonValue(repr: string): FlagValue | undefined {
  if (repr === "True") return true;
  if (/^(?:None|False|\[\]|\{\}|''|)$/.test(repr)) return undefined;
  if (!repr.startsWith("[")) return pythonScalar(repr);
  return repr
    .slice(1, -1)
    .split(",")
    .map((item) => pythonScalar(item.trim()));
}

function pythonScalar(repr: string): string | number {
  if (!/^['"]/.test(repr)) return parseNumber(repr, "float") ?? redact(repr);
  return redact(repr.slice(1, -1).replace(/^\[([^\]]+)\]\(http.*\)$/, "$1"));
}

/** The line lists every field, so a value says nothing unless pdsim reads it or it turns a feature on. */
function isWorthKeeping(dest: string, value: FlagValue): boolean {
  const flag = flagByDest(dest);
  if (isSecretFlag(dest, flag)) return false;
  if (!flag) return value === true && dest.startsWith("enable_");
  return flag.class === "modelled" || IDENTITY.has(dest) || isUnmodelled(flag, value);
}
