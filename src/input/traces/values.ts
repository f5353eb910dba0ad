import { InputError } from "../../kernel/errors.js";
import { MAX_HASH_ID, MAX_TOKENS } from "../../scenario/load-limits.js";
import { DECIMAL } from "../flag-values.js";
import { quote } from "../problems.js";

/** Thousands set apart by anything but a point, which could be a decimal one. */
export const GROUPED = /^[1-9]\d{0,2}(?:[,\s'’_]\d{3})+(?:\.\d+)?$/;
export const POINTED = /^[1-9]\d{0,2}(?:\.\d{3})+$/;

export function ungrouped(text: string): number {
  return Number(text.replace(/[^\d.]/g, ""));
}

export function textOf(cell: unknown): string {
  if (typeof cell === "string") return cell.trim();
  return cell === undefined || cell === null ? "" : JSON.stringify(cell);
}

export function badCell(column: string, cell: unknown, wanted: string): InputError {
  const text = textOf(cell);
  return new InputError(`${quote(column)} is ${text === "" ? "empty" : quote(text)}, but ${wanted}.`);
}

export function tokensIn(cell: unknown, column: string): number {
  const tokens = typeof cell === "number" ? cell : countIn(textOf(cell), column);
  if (Number.isInteger(tokens) && tokens >= 0 && tokens <= MAX_TOKENS) return tokens;
  throw badCell(column, cell, `should be a whole number of tokens, up to ${MAX_TOKENS}`);
}

function countIn(text: string, column: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  if (POINTED.test(text)) {
    throw badCell(
      column,
      text,
      "the point could mark thousands or decimals. Save lengths as plain whole numbers",
    );
  }
  if (GROUPED.test(text)) return ungrouped(text);
  const pointed = text.replace(",", ".");
  return DECIMAL.test(pointed) ? Number(pointed) : NaN;
}

/** A JSON list, or in a CSV cell the same list, with or without its brackets and commas. */
export function hashesIn(cell: unknown, column: string): number[] | undefined {
  if (cell === undefined || cell === null) return undefined;
  const items: unknown = typeof cell === "string" ? (cell.match(/[^\s,;|[\]()"']+/g) ?? []) : cell;
  if (!Array.isArray(items)) throw badCell(column, cell, "should be a list of prefix hashes");
  const ids = items.map((item: unknown) => {
    if (typeof item !== "number" && typeof item !== "string")
      throw badCell(column, cell, "should list only numbers or strings");
    const id = typeof item === "number" || /^\d+$/.test(item) ? Number(item) : NaN;
    return Number.isInteger(id) && id >= 0 && id <= MAX_HASH_ID ? id : digest(String(item));
  });
  return ids.length > 0 ? ids : undefined;
}

/** 48 bits, from two multiplicative hashes. */
function digest(text: string): number {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < text.length; i++) {
    low = Math.imul(low ^ text.charCodeAt(i), 0x01000193);
    high = Math.imul(high ^ (high >>> 15) ^ text.charCodeAt(i), 0x85ebca6b);
  }
  return (high >>> 16) * 2 ** 32 + (low >>> 0);
}
