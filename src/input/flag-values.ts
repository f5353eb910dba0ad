import { FLAG_NAMES, type FlagInfo, findFlag, flagByDest } from "../catalog/flags.js";
import type { Release } from "../catalog/releases.js";
import { InputError } from "../kernel/errors.js";
import type { FlagValue } from "../scenario/scenario.js";
import { quote } from "./problems.js";
import { isSecretName, redact } from "./secrets.js";
import { suggester } from "./suggest.js";

const MULTIPLIERS = new Map(
  Object.entries({ k: 1e3, M: 1e6, G: 1e9, T: 1e12, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40 }),
);

const suggestFlag = suggester([...FLAG_NAMES, "--tp", "--dp", "--pp", "--ep"]);

/** The flag that a spelling means. `mistyped` is set when SGLang would refuse it, but the intent is plain. */
export function identifyFlag(spelling: string, release?: Release): { flag?: FlagInfo; mistyped?: string } {
  const flag = findFlag(spelling, release);
  if (flag) return { flag };
  const intended = suggestFlag(spelling);
  if (intended === undefined) return {};
  return {
    flag: findFlag(intended, release),
    mistyped: `SGLang has no flag ${spelling}. Did you mean ${intended}?`,
  };
}

/** The key under which a flag that no release has is kept. */
export function destOfUnknown(spelling: string): string {
  return spelling.replace(/^-+/, "").replaceAll("-", "_");
}

/** A flag as a command would have it. */
export function flagText([dest, value]: [string, FlagValue]): string {
  const name = flagByDest(dest)?.name ?? `--${dest.replaceAll("_", "-")}`;
  return value === true ? name : `${name} ${[value].flat().join(" ")}`;
}

/** Flags that must not be kept. One that pdsim does not know may be a credential under any name. */
export function isSecretFlag(dest: string, flag: FlagInfo | undefined): boolean {
  return isSecretName(dest) || (!flag && /(?:^|_)(?:key|token)$/.test(dest));
}

/** Converts as argparse would, and throws where it would exit. */
export function typedValue(flag: FlagInfo, values: readonly string[]): FlagValue {
  if (flag.arity === "switch") {
    if (values.length === 0) return true;
    throw new InputError(`${flag.name} takes no value, but ${quote(values[0])} follows it. Remove that.`);
  }
  if (values.length === 0) {
    if (flag.valueOptional) return flag.arity === "many" ? [] : true;
    throw new InputError(`${flag.name} needs a value. Put it on the same line.`);
  }
  if (flag.arity === "many") return values.map((value) => typedScalar(flag, value));
  if (values.length === 1) return typedScalar(flag, values[0]);
  throw new InputError(
    `${flag.name} takes one value, but ${quote(values[1])} follows it. Remove that, or quote a value with spaces.`,
  );
}

export function untypedValue(values: readonly string[]): FlagValue {
  const typed = values.map((value) => parseNumber(value, "float") ?? redact(value));
  return typed.length > 1 ? typed : (typed[0] ?? true);
}

export const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** Python's `int` and `float`, short of infinity and not-a-number. */
export function parseNumber(text: string, type: "int" | "float"): number | undefined {
  const digits = text.trim().replace(/(?<=\d)_(?=\d)/g, "");
  const form = type === "int" ? /^[+-]?\d{1,15}$/ : DECIMAL;
  return form.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}

function typedScalar({ name, type, suffixes }: FlagInfo, text: string): string | number {
  if (type !== "int" && type !== "float") return redact(text);
  const [, amount, unit] = (suffixes && /^(\d{1,9}(?:\.\d{1,9})?)([kKMGT]i?)$/.exec(text)) || [];
  const multiplier = MULTIPLIERS.get(unit);
  const value = multiplier ? Math.round(Number(amount) * multiplier) : parseNumber(text, type);
  if (value !== undefined) return value;
  throw new InputError(
    `${name} needs ${type === "int" ? "a whole number" : "a number"}, not ${quote(text)}.`,
  );
}
