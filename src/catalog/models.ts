import names from "../../models/llm/names.json" with { type: "json" };
import presets from "../../models/llm/presets.json" with { type: "json" };
import { InputError } from "../kernel/errors.js";
import type { ModelShape } from "./model-shape.js";

export { shapeFromConfig } from "./hf-config.js";
export type { Layout, ModelShape, WeightDtype } from "./model-shape.js";

interface Preset {
  shape: ModelShape;
  /** Other models of this shape, with the fields in which they differ. */
  variants?: Record<string, Partial<ModelShape>>;
}

const PRESETS = presets as unknown as Preset[];
const PREFIXES = new Set(names.prefixes);
const NEUTRAL_SUFFIXES = new Set(names.suffixes);
const PRECISIONS = new Map(Object.entries(names.precisions as Record<string, Partial<ModelShape>>));
/** Release dates and revisions, as in R1-0528 or NVFP4-v2. */
const REVISION = /^(\d{4}|\d{8}|v\d)$/;
/** Directories that lie below a model's own and say nothing about it. */
const SUBDIRECTORY = /^(snapshots|[0-9a-f]{7,64}|main|latest|hf|v\d+|checkpoint-\d+|\.)$/i;

export const MODELS: readonly ModelShape[] = PRESETS.flatMap(({ shape, variants = {} }) => [
  shape,
  ...Object.entries(variants).map(([name, changes]) => ({ ...shape, ...changes, name })),
]);

function wordsOf(name: string): string[] {
  return name.toLowerCase().match(/[a-z0-9]+/g) ?? [];
}

// Joined without separators, so that Llama3.1-8B and llama_3_1_8b both match.
const BY_KEY = new Map(MODELS.map((model) => [wordsOf(model.name).join(""), model]));
const BY_NAME = new Map(MODELS.map((model) => [model.name, model]));

/** The words of a repository's or directory's own name, without its owner. */
function modelWords(nameOrPath: string): string[] {
  const parts = nameOrPath.split(/[/\\]|--/).filter((part) => part.trim() !== "");
  const words = wordsOf(parts.findLast((part) => !SUBDIRECTORY.test(part)) ?? "");
  const start = words.findIndex((word) => !PREFIXES.has(word));
  return words.slice(start, start + 32);
}

function isSuffix(word: string): boolean {
  return NEUTRAL_SUFFIXES.has(word) || PRECISIONS.has(word) || REVISION.test(word);
}

function withPrecision(model: ModelShape, suffixes: readonly string[]): ModelShape {
  const word = suffixes.find((suffix) => PRECISIONS.has(suffix));
  const precision = word && PRECISIONS.get(word);
  if (!precision || precision.weight_dtype === model.weight_dtype) return model;
  const { unquantized: _groups, fp8_kv: _kv, ...base } = model;
  return { ...base, ...precision, name: `${model.name}-${word.toUpperCase()}` };
}

/**
 * The preset that a Hugging Face name or a local path refers to, if any. Whatever follows the preset's
 * name must be a known suffix: an unknown word may mean another model, as in DeepSeek-R1-Distill-Qwen-7B.
 */
export function matchModel(nameOrPath: string): ModelShape | undefined {
  const exact = BY_NAME.get(nameOrPath);
  if (exact) return exact;
  const words = modelWords(nameOrPath);
  for (let length = words.length; length > 0; length--) {
    const model = BY_KEY.get(words.slice(0, length).join(""));
    if (model) return withPrecision(model, words.slice(length));
    if (!isSuffix(words[length - 1])) break;
  }
  return undefined;
}

function nearNames(nameOrPath: string): string[] {
  const words = modelWords(nameOrPath);
  const scored = MODELS.map(({ name }) => {
    const own = wordsOf(name);
    const shared = own.filter((word) => words.includes(word)).length;
    const sameFamily = own[0].slice(0, 4) === words[0]?.slice(0, 4);
    return { name, score: sameFamily ? 1 + shared + shared / own.length : 0 };
  });
  const near = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return near.slice(0, 3).map(({ name }) => name);
}

export function findModel(nameOrPath: string): ModelShape {
  const model = matchModel(nameOrPath);
  if (model) return model;
  const near = nearNames(nameOrPath);
  const known =
    near.length > 0
      ? `The nearest presets are ${near.join(", ")}.`
      : `The presets are ${PRESETS.map(({ shape }) => shape.name).join(", ")}.`;
  throw new InputError(
    `No preset matches the model "${nameOrPath}". Pass --model NAME if it has the shape of one, ` +
      `or --model path/to/config.json. ${known}`,
  );
}
