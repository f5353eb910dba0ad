import type { CommandExpansionPart, ParameterExpansionPart, SyntaxNode, Word, WordPart } from "unbash";
import { InputError } from "../../kernel/errors.js";
import { MAX_LOOP_ROUNDS } from "../limits.js";
import { type Amount, Arithmetic, calculate, toAmount } from "./arithmetic.js";
import type { Scope } from "./scope.js";
import { basename, edited } from "./strings.js";
import { COMPUTED, isKnown, isUnset, isWhollyUnknown, unknown, unknownParts } from "./unknown.js";

type Expandable = Pick<Word, "value" | "parts">;

const SPLIT_WHEN_UNQUOTED = new Set(["SimpleExpansion", "ParameterExpansion", "CommandExpansion"]);

/** Turns shell words into the strings that a program would receive. */
export class Expander {
  readonly arithmetic: Arithmetic;

  constructor(private readonly scope: Scope) {
    this.arithmetic = new Arithmetic(scope, (operand) => this.text(operand));
  }

  /** One string, as on the right of an assignment. */
  text(word: Expandable): string {
    if (!word.parts) return word.value;
    return word.parts.map((part) => this.values(part).join(" ")).join("");
  }

  /** Any number of strings, as in a command's arguments. */
  fields(word: Expandable): string[] {
    if (!word.parts) return [word.value];
    for (const [i, part] of word.parts.entries()) {
      const choices = part.type === "BraceExpansion" && !part.parts && braceChoices(part.text);
      if (!choices) continue;
      this.scope.spend(choices.length * word.parts.length);
      const { parts } = word;
      return choices.flatMap((value) =>
        this.fields({ value, parts: parts.with(i, { ...part, type: "Literal", value }) }),
      );
    }
    return this.split(word.parts);
  }

  private split(parts: readonly WordPart[]): string[] {
    const fields: (string | undefined)[] = [undefined];
    for (const part of parts) {
      const splits = SPLIT_WHEN_UNQUOTED.has(part.type);
      const values = this.values(part);
      for (const [i, piece] of (splits ? values.join(" ").split(/\s+/) : values).entries()) {
        if (i > 0) fields.push(undefined);
        if (piece !== "" || !splits) fields.push((fields.pop() ?? "") + piece);
      }
    }
    return fields.filter((field) => field !== undefined);
  }

  private values(part: WordPart): readonly string[] {
    const values = this.evaluate(part);
    this.scope.spendOn(values);
    return values;
  }

  private evaluate(part: WordPart): readonly string[] {
    switch (part.type) {
      case "Literal":
      case "SingleQuoted":
      case "AnsiCQuoted":
        return [part.value];
      case "DoubleQuoted":
      case "LocaleString":
        return part.parts.length === 0 ? [""] : this.quoted(part.parts);
      case "SimpleExpansion": {
        const name = part.text.slice(1);
        if (name === "@" || name === "*") return this.all(name, name);
        return [/^\w+$|^#$/.test(name) ? this.scope.text(name) : COMPUTED];
      }
      case "ParameterExpansion":
        return this.parameter(part);
      case "ArithmeticExpansion":
        return [String(this.arithmetic.evaluate(part.expression))];
      case "CommandExpansion":
        return [this.output(part)];
      case "ProcessSubstitution":
        return [COMPUTED];
      default:
        // Globs stay as written, and so does unquoted JSON, which looks like a brace expansion.
        return [part.text];
    }
  }

  private quoted(parts: readonly WordPart[]): string[] {
    const fields: string[] = [];
    for (const part of parts) {
      for (const [i, value] of this.values(part).entries()) {
        fields.push(i === 0 ? (fields.pop() ?? "") + value : value);
      }
    }
    return fields;
  }

  private parameter(part: ParameterExpansionPart): readonly string[] {
    const { parameter, operation } = part;
    const values = this.select(part);
    if (!operation) return values;
    const text = values.join(" ");
    if (operation.type === "Default") {
      const missing = isUnset(text) || (text === "" && operation.operator.startsWith(":"));
      if (operation.operator.endsWith("?")) return values;
      if (operation.operator.endsWith("+")) {
        if (missing) return [""];
        return isWhollyUnknown(text) ? values : [this.text(operation.operand)];
      }
      if (!missing) return values;
      const fallback = [this.text(operation.operand)];
      if (operation.operator.endsWith("=")) this.scope.set(parameter, fallback);
      return fallback;
    }
    if (operation.type === "Slice" && parameter === "@" && !operation.length) {
      const from = toAmount(this.text(operation.offset));
      if (typeof from === "number" && from > 0) return values.slice(from - 1);
    }
    const known = values.every(isKnown)
      ? values.map((value) => edited(value, operation, (word) => this.text(word)))
      : [];
    return known.length > 0 && known.every((value) => value !== undefined)
      ? known
      : [unknownParts(text) || COMPUTED];
  }

  private select({ parameter, prefix, index }: ParameterExpansionPart): readonly string[] {
    const subscript = index ? this.text(index) : parameter;
    if (subscript === "@" || subscript === "*") {
      if (!prefix) return this.all(parameter, subscript);
      const values = this.all(parameter, "@");
      if (values.length === 1 && isWhollyUnknown(values[0]) && !this.scope.counted.has(parameter))
        return values;
      if (prefix === "!" && this.scope.keyed.has(parameter)) return this.scope.keysOf(parameter);
      return prefix === "#" ? [String(values.length)] : values.map((_, i) => String(i));
    }
    const text = index ? this.element(parameter, subscript) : this.scope.text(parameter);
    if (!prefix) return [text];
    if (!isKnown(text)) return [unknownParts(text)];
    return [prefix === "#" ? String(text.length) : this.scope.text(text.replace(/\W/g, "_"))];
  }

  /** An array subscript: a number, or a variable that holds one. */
  position(subscript: string): Amount {
    return toAmount(/^[A-Za-z_]\w*$/.test(subscript) ? this.scope.text(subscript) : subscript);
  }

  private element(name: string, subscript: string): string {
    if (this.scope.keyed.has(name)) {
      return isKnown(subscript)
        ? (this.scope.get(`${name}[${subscript}]`)?.[0] ?? "")
        : unknownParts(subscript);
    }
    const position = this.position(subscript);
    const values = this.all(name, "@");
    if (values.length === 1 && isWhollyUnknown(values[0])) return values[0];
    return typeof position === "string" ? position : (values.at(position) ?? "");
  }

  private all(name: string, subscript: "@" | "*"): readonly string[] {
    const { scope } = this;
    const values = scope.keyed.has(name)
      ? scope.keysOf(name).map((key) => scope.text(`${name}[${key}]`))
      : (scope.get(name) ?? [unknown(name)]);
    return subscript === "@" ? values : [values.join(" ")];
  }

  /** Only these few commands have an output that follows from the text. */
  private output({ script }: CommandExpansionPart): string {
    if (script?.commands.length === 0) return "";
    const command = script?.commands.length === 1 ? withoutJoiner(script.commands[0].command) : undefined;
    const name = command?.type === "Command" ? command.name?.value : undefined;
    // A Makefile's variable. No program is named in capitals.
    if (command?.type === "Command" && command.args.length === 0 && name && /^[A-Z][A-Z\d_]*$/.test(name))
      return this.scope.text(name);
    if (command?.type !== "Command" || !/^(?:seq|echo|expr|basename)$/.test(name ?? "")) return COMPUTED;
    const words = command.args.flatMap((word) => (word.type === "Word" ? this.fields(word) : []));
    if (name === "echo") return words[0]?.startsWith("-") ? COMPUTED : words.join(" ");
    if (name === "basename") return basename(words);
    if (name === "expr") {
      const [left, operator, right] = words;
      return words.length === 3 ? String(calculate(operator, toAmount(left), toAmount(right))) : COMPUTED;
    }
    const [option = "", separator = " "] = /^-s ?(\S*)$/.exec(words[0] ?? "") ?? [];
    const isApart = option === "-s";
    const joiner = (isApart ? words[1] : separator) || " ";
    const bounds = words.slice(isApart ? 2 : option ? 1 : 0).map(toAmount);
    if (bounds.length === 0 || !bounds.every((bound) => typeof bound === "number")) {
      return unknownParts(...words) || COMPUTED;
    }
    const step = bounds.length === 3 ? bounds[1] : 1;
    return range(bounds.length > 1 ? bounds[0] : 1, bounds[bounds.length - 1], step).join(joiner);
  }
}

/** `seq 8 | xargs` and its like only put the words on one line, as splitting does anyway. */
function withoutJoiner(node: SyntaxNode): SyntaxNode {
  if (node.type !== "Pipeline" || node.commands.length !== 2) return node;
  const [first, last] = node.commands;
  if (last.type !== "Command") return node;
  const text = [last.name?.text, ...last.args.map((word) => word.text)].join(" ").replace(/["']/g, "");
  return /^(?:xargs|tr (?:\\n|n)  |paste -s ?-?d ? (?: -)?)$/.test(text) ? first : node;
}

function braceChoices(text: string): string[] | undefined {
  const bounds = /^\{(\d+)\.\.(\d+)(?:\.\.(\d+))?\}$/.exec(text);
  if (!bounds) return /^\{[\w./-]*(?:,[\w./-]*)+\}$/.test(text) ? text.slice(1, -1).split(",") : undefined;
  const [first, last, step] = [Number(bounds[1]), Number(bounds[2]), Number(bounds[3] ?? 1)];
  return range(first, last, first <= last ? step : -step);
}

function range(first: number, last: number, step: number): string[] {
  const length = Math.floor((last - first) / step) + 1;
  if (!(length <= MAX_LOOP_ROUNDS)) {
    throw new InputError(`This range has more than ${MAX_LOOP_ROUNDS} values, the most that is read.`);
  }
  return Array.from({ length }, (_, i) => String(first + i * step));
}
