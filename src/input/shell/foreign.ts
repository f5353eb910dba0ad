// Commands that stand in another language, rewritten as shell. Every line keeps its number.
import { mentionsProgram } from "../launch/programs.js";
import { MAX_COMMAND_CHARS } from "../limits.js";
import { COMPUTED, unknown } from "./unknown.js";

const LIST_START =
  /\[\s*(?:(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|sys\.executable),\s*(?:#.{0,200}\n\s*)?){0,12}["'](?:sglang|dynamo)[\w.]*["'],/g;
/** An item with the space and comments before it, and the comma or bracket after it. */
const ITEM =
  /(?:\s|#[^\n]*\n)*(?!\s)(f?"(?:[^"\\\n]|\\.)*"|f?'[^'\n]*'|[^\s,\]"'#][^,\]\n]{0,200}|)\s*([,\]])/gy;

/** A list of words, as in a Dockerfile's CMD or a Python script, becomes a command. */
export function withoutWordLists(text: string): string {
  let result = "";
  let done = 0;
  let tried = 0;
  for (const { index } of text.matchAll(LIST_START)) {
    if (index < tried) continue;
    const { command, length } = wordsOfList(text.slice(index + 1, index + MAX_COMMAND_CHARS));
    tried = index + length;
    if (!command || !mentionsProgram(command)) continue;
    const lineEnd = text.indexOf("\n", tried);
    result += text.slice(done, text.lastIndexOf("\n", index) + 1) + command;
    done = tried = lineEnd < 0 ? text.length : lineEnd;
  }
  return result + text.slice(done);
}

/** `length` is how much was read. There is no command when the list is not closed. */
function wordsOfList(text: string): { command?: string; length: number } {
  const items: RegExpExecArray[] = [];
  let length = 0;
  for (const match of text.matchAll(ITEM)) {
    items.push(match);
    length += match[0].length;
    if (match[2] === "]") break;
  }
  if (items.at(-1)?.[2] !== "]") return { length };
  const words = items.map(
    ([whole, item]) => " \\\n".repeat(whole.split("\n").length - 1) + (item && ` ${wordOf(item.trim())}`),
  );
  return { command: words.join("").trimStart(), length };
}

function wordOf(item: string): string {
  if (item === "sys.executable") return "python";
  const [, format, body] = /^(f?)["'](.*)["']$/s.exec(item) ?? [];
  if (body === undefined) {
    const name = /^(?:str\()?(?:\w+\.)*(\w+)\)?$/.exec(item)?.[1];
    if (name === undefined) return COMPUTED;
    return /^\d+$/.test(name) ? item.replace(/^str\(|\)$/g, "") : `"$${name}"`;
  }
  const text = format
    ? body.replace(/\{([^{}]*)\}/g, (_, name: string) => unknown(name.replace(/\W/g, "_")))
    : body;
  return /^[\w./=:,-]+$/.test(text)
    ? text
    : `'${text.replaceAll('\\"', '"').replaceAll("'", String.raw`'\''`)}'`;
}

/** A Dockerfile's ENV and a systemd unit's Environment= are exports. */
export function asExport(line: string): string {
  return line
    .replace(/^\s*ENV +(\w+) +(?=\S)/, "export $1=")
    .replace(/^\s*(?:ENV +|Environment=)/, "export ");
}

const CONSTANT =
  /^(\w+)(?: +[:?]?= *| *[:?]= *)("[^"$`\\\n]*"|'[^'\n]*'|\d[\d.]*|[\w.-]*\/[\w./-]+) *(?:#.*)?$/gm;

/** A Makefile's or a Python script's constant is an assignment, if nothing else in the text sets that name. */
export function withConstants(text: string): string {
  if (/^\s*#!.*sh\b/.test(text)) return text;
  const assigned = new Map<string, number>();
  for (const [name] of text.matchAll(/\b\w+(?= *[:?+*-]?=(?!=)| in\b)/g))
    assigned.set(name, (assigned.get(name) ?? 0) + 1);
  return text.replace(CONSTANT, (line, name: string, value: string) =>
    (assigned.get(name) ?? 0) > 1 ? line : `${name}=${value}`,
  );
}

/** Flags posted with no program in front are a server's. */
export function withProgram(text: string): string {
  if (mentionsProgram(text) || !/^ *--model(?:-path)?[ =]/m.test(text) || !/--disaggregation-mode/.test(text))
    return text;
  const lines = text.split("\n");
  const isFlags = (line = ""): boolean => /^ *--[a-z]/.test(line);
  const startsRun = (i: number): boolean =>
    isFlags(lines[i]) && !isFlags(lines[i - 1]) && !lines[i - 1]?.endsWith("\\");
  return lines.map((line, i) => (startsRun(i) ? `sglang serve ${line}` : line)).join("\n");
}
