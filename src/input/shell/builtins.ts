import type { Assignment, Command } from "unbash";
import { testWords, type Truth } from "./conditions.js";
import type { Expander } from "./expand.js";
import type { Scope } from "./scope.js";
import { COMPUTED } from "./unknown.js";

const DECLARATIONS = new Set(["export", "declare", "typeset", "local", "readonly"]);

export function assign(node: Assignment, scope: Scope, expander: Expander, exported = false): void {
  const { name, value } = node;
  if (scope.keyed.has(name)) return assignKeyed(node, scope, expander);
  const before = node.append || node.index ? (scope.get(name) ?? []) : [];
  if (value.type === "ArrayValue") {
    const keyed = value.elements.some((element) => /^\[[^\]]*\]=/.test(element.text));
    const elements = keyed ? [COMPUTED] : value.elements.flatMap((element) => expander.fields(element));
    scope.set(name, [...before, ...elements], exported);
    if (!keyed && value.elements.every(({ text }) => !/^[$`]|\[@\]/.test(text))) scope.counted.add(name);
    return;
  }
  const at = node.index ? expander.position(expander.text(node.index)) : 0;
  if (typeof at === "string" || at < 0 || at > before.length) {
    scope.set(name, [COMPUTED], exported);
    return;
  }
  const text = (node.append ? (before[at] ?? "") : "") + expander.text(value);
  scope.set(name, before.toSpliced(at, 1, text), exported);
}

function assignKeyed({ name, index, value }: Assignment, scope: Scope, expander: Expander): void {
  const entries =
    value.type === "ArrayValue"
      ? value.elements.map((element) => /^\[([^\]]*)\]=(.*)$/s.exec(expander.text(element))?.slice(1) ?? [])
      : [[index && expander.text(index), expander.text(value)]];
  for (const [key, text] of entries) if (key !== undefined) scope.set(`${name}[${key}]`, [text ?? ""]);
}

/** `read -a WORDS <<< text` and `read A B <<< text`, with a separator of one character. */
export function readInto(args: readonly string[], text: string, scope: Scope): void {
  const [separator = " "] = scope.get("IFS") ?? [];
  const fields =
    separator.length === 1 && separator !== " " ? text.split(separator) : text.trim().split(/\s+/);
  const names = args.filter((word) => /^\w+$/.test(word));
  if (args.some((word) => /^-\w*a/.test(word))) return scope.set(names[0] ?? "REPLY", fields);
  for (const [i, name] of names.entries()) {
    scope.set(name, [i < names.length - 1 ? (fields[i] ?? "") : fields.slice(i).join(separator)]);
  }
}

/** Handles `export` and its kin, and returns the names declared. Undefined for any other command. */
export function declare(node: Command, scope: Scope, expander: Expander): string[] | undefined {
  if (!node.name || !DECLARATIONS.has(node.name.value)) return undefined;
  const exported = node.name.value === "export" || node.args.some(({ text }) => /^-\w*x/.test(text));
  const isKeyed = node.args.some(({ text }) => /^-\w*A/.test(text));
  return node.args.flatMap((argument) => {
    if (isKeyed) scope.keyed.add(argument.type === "Assignment" ? argument.name : argument.text);
    if (argument.type === "Assignment") {
      assign(argument, scope, expander, exported);
      return [argument.name];
    }
    const [, name, value] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(expander.text(argument)) ?? [];
    if (name === undefined) return [];
    const values = value === undefined ? scope.get(name) : [value];
    if (values) scope.set(name, values, exported);
    return [name];
  });
}

/** The built-in commands that touch only variables. Undefined for any other command. */
export function runBuiltin([name, ...args]: readonly string[], scope: Scope): Truth | undefined {
  switch (name) {
    case ":":
    case "true":
      return true;
    case "false":
      return false;
    case "test":
      return testWords(args);
    case "[":
      return testWords(args.slice(0, -1));
    case "set":
      for (const [i, word] of args.entries()) {
        if (word === "--") break;
        if (/^[-+][a-z]*a/.test(word) || args[i + 1] === "allexport") scope.exportsAll = word.startsWith("-");
      }
      return true;
    case "unset":
      for (const variable of args) scope.variables.delete(variable);
      return true;
    case "read":
    case "mapfile":
    case "readarray":
      for (const variable of args) if (/^\w+$/.test(variable)) scope.set(variable, [COMPUTED]);
      return COMPUTED;
    case "shift": {
      const rest = scope.get("@") ?? [];
      // With no arguments given, `$1` stays an unknown that `--set` can supply.
      if (rest.length > 0) scope.positional = rest.slice(Number(args[0] ?? 1));
      return true;
    }
    default:
      return undefined;
  }
}
