import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { SglangError } from "../../src/kernel/errors.js";
import type { Adapter } from "./adapter.js";

export const VECTORS_DIRECTORY = fileURLToPath(new URL("vectors", import.meta.url));

export interface VectorCase {
  params: unknown;
  steps: { op: string; args?: unknown; result: unknown }[];
}

export interface FileReport {
  passed: number;
  /** One line for each failing case, with its first difference. */
  failures: string[];
}

export function vectorFiles(directory: string): string[] {
  return readdirSync(directory)
    .filter((name) => name.endsWith(".json"))
    .sort();
}

/** A file that cannot be read as vectors counts as one failed case. */
export async function replayFile(directory: string, name: string): Promise<FileReport> {
  let file: { component: string; cases: VectorCase[] };
  try {
    file = JSON.parse(readFileSync(join(directory, name), "utf8"));
    if (typeof file?.component !== "string" || !Array.isArray(file.cases)) {
      throw new Error('it needs a "component" and a list of "cases"');
    }
  } catch (error) {
    return { passed: 0, failures: [`not a vector file: ${describeError(error)}`] };
  }
  let replay: (vector: VectorCase) => string | undefined;
  try {
    const adapter = await loadAdapter(file.component);
    replay = (vector) => replayCase(adapter, vector);
  } catch (error) {
    replay = () => describeError(error);
  }
  const failures = file.cases.flatMap((vector, index) => {
    const failure = replay(vector);
    return failure === undefined ? [] : [`case ${index}: ${failure}`];
  });
  return { passed: file.cases.length - failures.length, failures };
}

async function loadAdapter(component: string): Promise<Adapter> {
  const path = fileURLToPath(new URL("adapters", import.meta.url)) + `/${component.replaceAll("_", "-")}.ts`;
  if (!/^\w+$/.test(component) || !existsSync(path)) throw new Error(`no adapter for "${component}"`);
  const { adapter } = await import(path);
  return adapter;
}

/** Why the case fails, or undefined if it passes. */
export function replayCase(adapter: Adapter, vector: VectorCase): string | undefined {
  let stage = "setting up";
  try {
    const apply = adapter(vector.params);
    for (const [index, { op, args, result }] of vector.steps.entries()) {
      stage = `step ${index} (${op})`;
      const difference = firstDifference(result, apply(op, args ?? {}), "result");
      if (difference !== undefined) return `${stage}: ${difference}`;
    }
    return undefined;
  } catch (error) {
    return `${stage} threw: ${describeError(error)}`;
  }
}

/** As in JSON, a key whose value is undefined is the same as no key. */
function firstDifference(expected: unknown, actual: unknown, path: string): string | undefined {
  if (expected === actual) return undefined;
  const mismatch = () => `${path} should be ${show(expected)} but is ${show(actual)}`;
  if (Array.isArray(expected) && Array.isArray(actual)) {
    for (let i = 0; i < Math.min(expected.length, actual.length); i++) {
      const difference = firstDifference(expected[i], actual[i], `${path}[${i}]`);
      if (difference !== undefined) return difference;
    }
    return expected.length === actual.length ? undefined : mismatch();
  }
  if (!isRecord(expected) || !isRecord(actual)) return mismatch();
  for (const key of new Set([...Object.keys(expected), ...Object.keys(actual)])) {
    const difference = firstDifference(expected[key], actual[key], `${path}.${key}`);
    if (difference !== undefined) return difference;
  }
  return undefined;
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function show(value: unknown): string {
  if (value === undefined) return "absent";
  const text = typeof value === "number" ? String(value) : JSON.stringify(value);
  return text.length > 200 ? `${text.slice(0, 200)}...` : text;
}

function describeError(error: unknown): string {
  return error instanceof Error || error instanceof SglangError ? error.message : String(error);
}
