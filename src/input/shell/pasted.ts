import { flagByDest } from "../../catalog/flags.js";
import { destOfUnknown } from "../flag-values.js";
import { mentionsProgram, PROGRAM_PATTERN } from "../launch/programs.js";
import { MAX_COMMAND_CHARS } from "../limits.js";
import { asExport } from "./foreign.js";
import { placeholder } from "./unknown.js";

/** Any environments in brackets, then the prompt of bash, zsh or `set -x`. */
const PROMPT =
  /^\s*(?:\({1,2}[\w./-]+\)(?: \))?\s*){0,3}(?:\[?[\w.-]+@[\w.-]+[: ][^$#]{0,200}[$#]|[\w.-]+@[\w.-]+ \S+ %|(?:ba)?sh-[\d.]+[$#]|[$%❯+])\s+/;
const MARKUP = /^\s*(?:>\s)+|^\s*(?:[-*•]|\d+[.)])\s+/;
/** Inside a command, ">" is a quotation mark or a prompt only when what follows is no file name. */
const CONTINUED_MARKUP = /^\s*>\s+(?=[->]|\w+=|python|sglang\s)/;
const FLAG_LINE = /^\s*-{2,3}[A-Za-z]/;
/** First words after which a quoted command is shell, not a quotation in a sentence. */
const SHELL_START =
  /^\s*(?:[A-Za-z_]\w*\+?=|["']?[$(){./~[]|[\w"'|*-]+\)|[\w-]+\s*\(\)|(?:python[\d.]*|sglang serve|vllm bench|smg|sglang-router|echo|printf|export|local|declare|readonly|eval|exec|env|nohup|sudo|cd|source|bash|sh|ssh|srun|docker|podman|nerdctl|kubectl|tmux|screen|pkill|pgrep|ps|grep|then|do|else|elif)\s|(?:if|for|while|until|function)\s.*(?:;\s*(?:then|do)\s|\{\s))/;
const COMMAND_START = /(?:\b[A-Z][A-Z\d_]*=\S*\s+)*(?:nohup\s+)?(?:[\w./]*python[\d.]*\s+(?:-u\s+)?\S*)?$/;

export interface Repairs {
  lines: string[];
  /** Indices of lines that a shell would not have continued, although their author meant it to. */
  broken: number[];
}

/** Turns commands as they are posted back into shell, line for line. Scripts need less of it. */
export function repairLines(text: string, isScript: boolean): Repairs {
  const trimmed = text.split("\n").map((line) => line.trimEnd());
  const raw = isScript ? trimmed : outdented(trimmed);
  const lines = raw.map((line, i) => undecorate(line, isScript, i > 0 && raw[i - 1].endsWith("\\")));
  const broken: number[] = [];
  for (let start = 0; start < lines.length; start++) {
    if (/^\s*(?:#|$)/.test(lines[start])) continue;
    const quoted = !isScript && isInSentence(lines[start]);
    if (quoted) lines[start] = commandsIn(lines[start]);
    const command = joinCommand(lines, start);
    if (quoted) lines[command.last] = withoutClosingQuote(lines[command.last]);
    // Flags pasted with no backslashes at all are a matter of Markdown, not a mistake.
    if (command.gap !== undefined && (isScript || command.usesBackslash)) broken.push(command.gap);
    start = command.last;
  }
  return { lines, broken };
}

export function isFlagLine(line: string): boolean {
  return FLAG_LINE.test(line);
}

/** A fenced block in a list is indented as a whole, which would hide the end of a here-document. */
function outdented(lines: readonly string[]): string[] {
  let indent: number | undefined;
  return lines.map((line) => {
    const fence = /^( *)```[^`]*$/.exec(line);
    if (fence) indent = indent === undefined ? fence[1].length : undefined;
    return indent ? line.slice(Math.min(indent, Math.max(0, line.search(/\S/)))) : line;
  });
}

function undecorate(raw: string, isScript: boolean, continued: boolean): string {
  let line = raw;
  if (line.length > MAX_COMMAND_CHARS) return line;
  if (!isScript) {
    line = asExport(line)
      .replace(continued ? CONTINUED_MARKUP : MARKUP, "")
      .replace(PROMPT, "")
      .replace(/^\s*(?:(?:```|~~~)[\w -]*|`)$/, "")
      .replace(/<\/?(?:code|pre|br|p|b|td|tr|details|summary) ?\/?>/g, (tag) =>
        tag.includes("code") ? "`" : " ",
      )
      .replace(/\[([^\][\s]{1,200})\]\(https?:[^)\s]{0,200}\)/g, "$1");
  }
  return (
    line
      .replace(/(?<![<\w])<([A-Za-z][\w.-]{0,60}(?: [\w.-]{1,30}){0,3})>/g, (_, label: string) =>
        placeholder(label),
      )
      // Backslashes left behind when a command was reflowed onto one line, or doubled by escaping.
      .replace(/ \\ +(?=--)/g, " ")
      .replace(/ \\\\$/, " \\")
  );
}

function isInSentence(line: string): boolean {
  return mentionsProgram(line) && !SHELL_START.test(line.slice(0, 1000));
}

/** The commands in a line of prose: each quoted one, or else everything from where the first starts. */
function commandsIn(line: string): string {
  const commands: string[] = [];
  for (let rest = line, match; (match = PROGRAM_PATTERN.exec(rest));) {
    const before = rest.slice(Math.max(0, match.index - 400), match.index);
    const start = match.index - (COMMAND_START.exec(before)?.[0].length ?? 0);
    const opening = /["'`]/.exec(rest.slice(Math.max(0, start - 3), start))?.[0];
    const end = opening ? rest.indexOf(opening, match.index + match[0].length) : -1;
    // "I start it with python -m sglang.launch_server as usual" holds no command.
    const isCommand = /^\s*$|\s--[a-z]|\\$/.test(
      rest.slice(match.index + match[0].length, end < 0 ? undefined : end),
    );
    if (isCommand) commands.push(end < 0 ? withoutProse(rest.slice(start)) : rest.slice(start, end));
    if (end < 0) break;
    rest = rest.slice(end + 1);
  }
  return commands.join(" ; ");
}

/** A command that stands in a sentence or a table ends where the words after its last flag go on. */
function withoutProse(text: string): string {
  const [command] = text.split(/(?:[,;] ?| )\p{sc=Han}|。| \|(?: |$)/u, 1);
  const last = command.lastIndexOf(" --");
  const [flag, ...words] = command.slice(last + 1).split(" ");
  if (last < 0 || /["'\\]/.test(words.join(""))) return command;
  const values =
    flag.includes("=") || flagByDest(destOfUnknown(flag.replace(/[.,]$/, "")))?.arity === "switch" ? 0 : 1;
  const prose = words.findIndex((word, i) => i >= values && /^(?!true|false)\(?[a-z]+[.,:]?$/i.test(word));
  const kept = [flag, ...(prose < 0 ? words : words.slice(0, prose))].join(" ");
  return command.slice(0, last + 1) + kept.replace(/(?<=\w)[.,]$/, "");
}

function withoutClosingQuote(line: string): string {
  const quote = /(["`])\1*[.,]?$/.exec(line.slice(-8));
  if (!quote) return line;
  const body = line.slice(0, -quote[0].length);
  return body.split(quote[1]).length % 2 === 1 ? body : line;
}

/** Carries a launch command on over flag lines, and over the comments and blank lines between them. */
function joinCommand(lines: string[], start: number): { last: number; gap?: number; usesBackslash: boolean } {
  let launches = false;
  let usesBackslash = false;
  let gap: number | undefined;
  for (let last = start; ;) {
    launches ||= mentionsProgram(lines[last]);
    const body = withoutComment(lines[last]);
    const continues = body.endsWith("\\");
    usesBackslash ||= continues;
    let next = last + 1;
    while ((launches || continues) && next < lines.length && /^\s*(?:#|\\?$)/.test(lines[next])) next++;
    if (next >= lines.length || (!launches && !continues)) {
      if (continues) lines[last] = body.slice(0, -1);
      return { last, gap, usesBackslash };
    }
    const between = lines.slice(last + 1, next);
    const intact = continues && body === lines[last] && between.every((line) => line.trim() === "\\");
    const resumes = launches
      ? isFlagLine(lines[next]) || (continues && /^\s*(?:\d?>|&|\|)/.test(lines[next]))
      : isFlagLine(lines[next]) || SHELL_START.test(lines[next].slice(0, 1000));
    // A stray backslash on a command's last line must not make the next command its argument.
    if (
      (!intact && !resumes) ||
      (launches && mentionsProgram(lines[next]) && !/[;&|]/.test(body + lines[next][0]))
    ) {
      if (continues) lines[last] = body.slice(0, -1);
      return { last, gap, usesBackslash };
    }
    if (!intact && (!continues || body !== lines[last] || between.some((line) => line !== ""))) gap ??= last;
    lines[last] = continues ? body : `${body} \\`;
    lines.fill("\\", last + 1, next);
    last = next;
  }
}

function withoutComment(line: string): string {
  const at = line.search(/\s#/);
  if (at < 0) return line;
  const code = line.slice(0, at);
  const inQuotes = ['"', "'", "`"].some((quote) => code.split(quote).length % 2 === 0);
  return inQuotes ? line : code.trimEnd();
}
