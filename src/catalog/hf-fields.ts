import { InputError } from "../kernel/errors.js";

/** Well above any real dimension or context length, and small enough for exact products. */
const MAX_FIELD = 2 ** 27;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Typed access to one section of a config.json. Where several keys are given, the first present wins. */
export class Fields {
  constructor(
    private readonly values: Record<string, unknown>,
    private readonly model: string,
  ) {}

  get(key: string): unknown {
    return this.values[key] ?? undefined;
  }

  section(key: string): Fields | undefined {
    const value = this.get(key);
    return isRecord(value) ? new Fields(value, this.model) : undefined;
  }

  list(key: string): unknown[] | undefined {
    const value = this.get(key);
    return Array.isArray(value) ? value : undefined;
  }

  /** A positive integer. Configs write "none" as null, 0 or nothing. */
  optional(...keys: string[]): number | undefined {
    const key = keys.find((candidate) => (this.get(candidate) ?? 0) !== 0);
    if (key === undefined) return undefined;
    const value = this.get(key);
    if (typeof value === "number" && Number.isInteger(value) && value > 0 && value <= MAX_FIELD) return value;
    return this.refuse(`"${key}" must be a whole number from 1 to ${MAX_FIELD}. Correct the file.`);
  }

  required(...keys: string[]): number {
    return (
      this.optional(...keys) ?? this.refuse(`"${keys[0]}" is missing. Pass the model's own config.json.`)
    );
  }

  refuse(problem: string): never {
    throw new InputError(`In the config of ${this.model}, ${problem}`);
  }
}
