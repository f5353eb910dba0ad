import { InputError } from "../../kernel/errors.js";
import { MAX_COMMAND_CHARS, MAX_SHELL_STEPS } from "../limits.js";
import { unlessSecret } from "../secrets.js";
import { heldBy, unknown } from "./unknown.js";

export interface Variable {
  /** A plain variable is an array of one, as in bash. */
  readonly values: readonly string[];
  readonly exported: boolean;
}

export type Variables = Map<string, Variable>;

/** A script's variables, and the count of work that keeps reading it finite. */
export class Scope {
  variables: Variables = new Map();
  /** The arguments of the function being followed. Undefined at the top, where they are not known. */
  positional: readonly string[] | undefined;
  /** Variables that count as exported without `export`. */
  exportsOnAssignment: (name: string) => boolean = () => false;
  /** `set -a` is in force. */
  exportsAll = false;
  /** Associative arrays. Each element is a variable, named as in `NAME[key]`. */
  readonly keyed = new Set<string>();
  /** Arrays whose length is known even if an element is not. */
  readonly counted = new Set<string>();
  private steps = 0;

  /** `pinned` holds the user's `--set` values, which win over the script's own. */
  constructor(private readonly pinned: ReadonlyMap<string, string>) {}

  get(name: string): readonly string[] | undefined {
    if (name === "@" || name === "*") return this.arguments();
    if (name === "#") return [String(this.arguments().length)];
    if (this.positional && /^[1-9]\d*$/.test(name)) return [this.positional[Number(name) - 1] ?? ""];
    const pinned = this.pinned.get(name);
    return pinned === undefined ? this.variables.get(name)?.values : [pinned];
  }

  keysOf(name: string): string[] {
    this.spend(this.variables.size / 16);
    return [...this.variables.keys()]
      .filter((key) => key.startsWith(`${name}[`))
      .map((key) => key.slice(name.length + 1, -1));
  }

  text(name: string): string {
    const values = this.get(name);
    return values ? (values[0] ?? "") : unknown(name);
  }

  set(name: string, values: readonly string[], exported = false): void {
    this.spendOn(values);
    this.variables.set(name, {
      values: values.map((value) => heldBy(name, unlessSecret(name, value))),
      exported:
        exported ||
        this.exportsAll ||
        this.variables.get(name)?.exported === true ||
        this.exportsOnAssignment(name),
    });
  }

  /** What a command started now would inherit. */
  environment(): Map<string, string> {
    this.spend(this.variables.size / 16);
    const exported = [...this.variables].filter(([, variable]) => variable.exported);
    return new Map([...exported.map(([name]) => [name, this.text(name)] as const), ...this.pinned]);
  }

  /** Runs `action` on a copy of the variables, and returns the copy. */
  isolated(action: () => void): Variables {
    this.spend(this.variables.size / 16);
    const outer = this.variables;
    this.variables = new Map(outer);
    action();
    const inner = this.variables;
    this.variables = outer;
    return inner;
  }

  /** Keeps what all `outcomes` agree on. The rest depends on `condition`. */
  merge(outcomes: readonly Variables[], condition: string): void {
    for (const name of new Set(outcomes.flatMap((outcome) => [...outcome.keys()]))) {
      const [first, ...others] = outcomes.map((outcome) => outcome.get(name));
      if (first && others.every((other) => other === first || sameValues(first, other))) {
        this.variables.set(name, first);
      } else {
        const exported = [first, ...others].some((variable) => variable?.exported);
        this.set(name, [condition], exported);
      }
    }
  }

  spendOn(values: readonly string[]): void {
    const chars = values.reduce((sum, value) => sum + value.length + 1, 0);
    if (chars > MAX_COMMAND_CHARS) {
      throw new InputError(`A value here grows past ${MAX_COMMAND_CHARS} characters, the most that is read.`);
    }
    this.spend(chars / 256 + values.length / 16);
  }

  spend(steps: number): void {
    this.steps += steps;
    if (this.steps > MAX_SHELL_STEPS) {
      throw new InputError(
        `Following this script takes more than ${MAX_SHELL_STEPS} steps. Give just the launch commands.`,
      );
    }
  }

  private arguments(): readonly string[] {
    if (this.positional) return this.positional;
    const given: string[] = [];
    for (let value; (value = this.pinned.get(String(given.length + 1))) !== undefined;) given.push(value);
    return given;
  }
}

function sameValues(a: Variable, b: Variable | undefined): boolean {
  return a.values.length === b?.values.length && a.values.every((value, i) => value === b.values[i]);
}
