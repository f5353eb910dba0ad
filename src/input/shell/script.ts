import type { Command, HereDoc, SyntaxNode } from "unbash";
import { InputError, type SourceLocation } from "../../kernel/errors.js";
import { type Argument, findProgram, type Invocation, mentionsProgram } from "../launch/programs.js";
import { copiesBehind, environmentBehind } from "../launch/wrappers.js";
import { MAX_CALL_DEPTH } from "../limits.js";
import type { Problems } from "../problems.js";
import { baseName, type Source } from "../source.js";
import { assign, declare, readInto, runBuiltin } from "./builtins.js";
import type { Truth } from "./conditions.js";
import { Control } from "./control.js";
import { Expander } from "./expand.js";
import { isFlagLine, repairLines } from "./pasted.js";
import { Scope } from "./scope.js";
import { type Block, blocksOf } from "./statements.js";
import { COMPUTED, display, isKnown } from "./unknown.js";

/** What a script reader needs from its surroundings, and where its results go. */
export interface ScriptHost {
  problems: Problems;
  pinned: ReadonlyMap<string, string>;
  /** Another of the given files, for `source`. */
  include: (path: string) => Source | undefined;
  /** A file that the script writes with a here-document. */
  write: (path: string, text: string, location: SourceLocation) => void;
  /** The expanded words before a program, where an image tag may stand. */
  wrapped: (text: string, location: SourceLocation) => void;
  launch: (invocation: Invocation) => void;
}

/** Commands that only print or search for a launch command. */
const INERT = /^(?:echo|printf|logger|pkill|pgrep|killall|kill|e?grep|sed|awk|ls|cp|mv|rm|vim?|wget|curl)$/;

const DIFFERS_BY_TASK = /--nnodes|SLURM_(?:PROCID|NODEID)/;

/** Works out which programs a script would start, with what arguments. It starts none. */
export class ScriptReader {
  private readonly scope: Scope;
  private readonly expander: Expander;
  private readonly control: Control;
  private readonly functions = new Map<string, { body: SyntaxNode; block: Block }>();
  /** Lines that were followed, by file. */
  private readonly reached = new Map<string, Set<number>>();
  private block: Block = { file: "", statements: [], lineAt: () => 1 };
  private locals: string[] = [];
  private depth = 0;

  constructor(private readonly host: ScriptHost) {
    this.scope = new Scope(host.pinned);
    this.expander = new Expander(this.scope);
    this.control = new Control(this.scope, this.expander, {
      command: (node) => this.command(node),
      define: ({ name, body }) => this.functions.set(name.value, { body, block: this.block }),
    });
  }

  readFile({ name: file, text }: Source): void {
    const { problems } = this.host;
    const isScript = text.trimStart().startsWith("#!");
    const { lines, broken } = repairLines(text, isScript);
    // Pasted text loses the backslash of `SGLANG_X=1 \`. A variable that is never used had no other purpose.
    if (!isScript) this.exportUnused(text);
    const errorsBefore = problems.errorCount;
    this.readLines(lines, file, (index) => index + 1, isScript);
    for (const index of broken) {
      problems.note(
        "A shell would end the command here, at a missing backslash or a comment. The flags below were read as part of it.",
        { file, line: index + 1 },
      );
    }
    if (problems.errorCount === errorsBefore) this.noteUnread(lines, file);
  }

  /** A command given as separate words, as in a manifest. */
  readWords(words: readonly Argument[], env: ReadonlyMap<string, string>, location: SourceLocation): void {
    this.start(words, env, location);
  }

  private exportUnused(text: string): void {
    const used = new Set(Array.from(text.matchAll(/\$\{?(\w+)/g), (match) => match[1]));
    this.scope.exportsOnAssignment = (name) => !used.has(name);
  }

  private readLines(lines: string[], file: string, lineOf: (index: number) => number, exits: boolean): void {
    const outer = this.block;
    for (const block of blocksOf(lines, file, lineOf, this.host.problems)) {
      this.block = block;
      for (const statement of block.statements) {
        const { command } = statement;
        // Only an unconditional `exit` ends the reading: the others guard against missing arguments.
        if (exits && command.type === "Command" && command.name?.value === "exit") {
          this.block = outer;
          return;
        }
        try {
          this.control.run(statement);
        } catch (error) {
          if (!(error instanceof InputError) || error.location) throw error;
          throw new InputError(error.problem, { file, line: block.lineAt(statement.pos) });
        }
        this.control.jump = undefined;
      }
    }
    this.block = outer;
  }

  private noteUnread(lines: readonly string[], file: string): void {
    const reached = this.reached.get(file);
    for (const [index, text] of lines.entries()) {
      const location = { file, line: index + 1 };
      if (/^\s*#/.test(text) || reached?.has(location.line)) continue;
      if (mentionsProgram(text)) {
        this.host.problems.note("The script never reaches this command, so it was left out.", location);
      }
    }
  }

  private command(node: Command): Truth {
    const { file, lineAt } = this.block;
    const location = { file, line: lineAt(node.pos) };
    this.markReached(location.line, lineAt(node.end - 1));
    if (node.name && isFlagLine(node.name.text) && this.depth === 0) {
      this.host.problems.note("These flags do not follow a launch command, so they were left out.", location);
    }
    const assignments = node.prefix.filter((part) => part.type === "Assignment");
    const declared = declare(node, this.scope, this.expander);
    if (declared) {
      if (node.name?.value === "local") this.locals.push(...declared);
      return true;
    }
    if (!node.name) {
      for (const assignment of assignments) assign(assignment, this.scope, this.expander);
      return true;
    }
    const words = [node.name, ...node.args].flatMap((word) => {
      const fields = word.type === "Word" ? this.expander.fields(word) : [word.text];
      return fields.map((text) => ({ text, line: lineAt(word.pos) }));
    });
    this.scope.spendOn(words.map(({ text }) => text));
    if (assignments.length === 0) return this.dispatch(node, words, location);
    let truth: Truth = true;
    const inner = this.scope.isolated(() => {
      for (const assignment of assignments) assign(assignment, this.scope, this.expander, true);
      truth = this.dispatch(node, words, location);
    });
    // The prefix lasts for one command. What that command set, as `IFS=, read` does, stays.
    for (const [name, variable] of inner) {
      if (!assignments.some((assignment) => assignment.name === name))
        this.scope.variables.set(name, variable);
    }
    return truth;
  }

  private dispatch(node: Command, words: readonly Argument[], location: SourceLocation): Truth {
    const [name = "", ...args] = words.map(({ text }) => text);
    if (this.functions.has(name)) return this.call(name, args);
    if (name === "break" || name === "continue" || name === "return") {
      this.control.jump = name;
      return true;
    }
    const given = node.redirects.find((redirect) => redirect.type === "HereString")?.target;
    const input = name === "read" && given ? this.expander.text(given) : COMPUTED;
    if (isKnown(input)) {
      readInto(args, input, this.scope);
      // A loop over it ends on something that is not followed.
      return COMPUTED;
    }
    const builtin = runBuiltin([name, ...args], this.scope);
    if (builtin !== undefined) return builtin;
    const heredoc = node.redirects.find((redirect) => redirect.type === "HereDoc");
    if (name === "eval") this.nested(args.join(" "), location.file, () => location.line);
    else if ((name === "source" || name === ".") && args.length > 0) this.source(args[0], location);
    else if (heredoc) this.heredoc(node, heredoc, words);
    else if (!INERT.test(baseName(name))) this.start(words, undefined, location);
    return COMPUTED;
  }

  private start(
    words: readonly Argument[],
    given: ReadonlyMap<string, string> | undefined,
    location: SourceLocation,
  ): void {
    const found = findProgram(words);
    const innerAt = found ? -1 : words.findIndex(({ text }) => mentionsProgram(text));
    if (!found && innerAt < 0) return;
    const inner: Argument | undefined = words[innerAt];
    const wrappers = words.slice(0, found?.argsAt ?? innerAt);
    const outer = given ?? this.scope.environment();
    const env = environmentBehind(wrappers, outer, location.file, this.host);
    this.host.wrapped(wrappers.map(({ text }) => text).join(" "), location);
    // The tasks of a multi-node server are its nodes, and tasks that read their own number need not be alike.
    const isAlike = !words.some(({ text }, i) => i >= wrappers.length && DIFFERS_BY_TASK.test(text));
    const copies = isAlike ? copiesBehind(wrappers) : 1;
    if (inner) {
      for (let copy = 0; copy < copies; copy++)
        this.child(env, () => this.nested(inner.text, location.file, (index) => inner.line + index));
    } else if (found) {
      const { repeated } = this.control;
      const args = words.slice(found.argsAt);
      this.control.started++;
      for (let copy = 0; copy < copies; copy++) {
        this.scope.spend(1);
        this.host.launch({ program: found.program, args, env, location, repeated });
      }
    }
  }

  /** A new shell, such as `bash -c` or `ssh` starts, sees only the environment. */
  private child(env: ReadonlyMap<string, string>, read: () => void): void {
    this.scope.isolated(() => {
      this.scope.variables.clear();
      for (const [name, value] of env) this.scope.set(name, [value], true);
      read();
    });
  }

  private nested(text: string, file: string, lineOf: (index: number) => number): void {
    this.scope.spend(10 + text.length / 64);
    this.deeper(() => this.readLines(repairLines(text, true).lines, file, lineOf, false));
  }

  private call(name: string, args: readonly string[]): Truth {
    const callee = this.functions.get(name);
    if (!callee) return COMPUTED;
    const { block, locals } = this;
    const { positional } = this.scope;
    const before = this.scope.isolated(() => {});
    [this.block, this.locals, this.scope.positional] = [callee.block, [], args];
    this.deeper(() => this.control.run(callee.body));
    for (const local of this.locals) {
      const outer = before.get(local);
      if (outer) this.scope.variables.set(local, outer);
      else this.scope.variables.delete(local);
    }
    [this.block, this.locals, this.scope.positional] = [block, locals, positional];
    this.control.jump = undefined;
    return COMPUTED;
  }

  private source(path: string, location: SourceLocation): void {
    const included = this.host.include(path);
    if (included) {
      this.scope.spend(included.text.length / 64);
      const { lines } = repairLines(included.text, true);
      this.deeper(() => this.readLines(lines, included.name, (index) => index + 1, false));
    } else if (/^[^\s]*(?:\.sh|env)$/.test(path) && !/set_env|conda/.test(path)) {
      this.host.problems.note(`${display(path)} was not read. Give it as another FILE.`, location);
    }
  }

  private heredoc(node: Command, { body }: HereDoc, words: readonly Argument[]): void {
    const { file, lineAt } = this.block;
    const line = lineAt(body.pos);
    this.markReached(line, lineAt(body.end));
    const text = this.expander.text({ value: body.text, parts: body.parts });
    const output = node.redirects.find((redirect) => redirect.type === "Redirect")?.target;
    const path = output
      ? this.expander.text(output)
      : words[0]?.text === "tee"
        ? words.at(-1)?.text
        : undefined;
    if (path !== undefined && /\.ya?ml$/.test(path)) this.host.write(path, text, { file, line });
    // A bare `cat` prints a usage message. Anything else runs the text, or saves it to be run.
    else if (mentionsProgram(text) && (words[0]?.text !== "cat" || /\.\w+$/.test(path ?? ""))) {
      const env = environmentBehind(words, this.scope.environment(), file, this.host);
      this.child(env, () => this.nested(text, file, (index) => line + index));
    }
  }

  private deeper(read: () => void): void {
    if (++this.depth > MAX_CALL_DEPTH) {
      throw new InputError(`Functions and inner shells nest more than ${MAX_CALL_DEPTH} deep here.`);
    }
    read();
    this.depth--;
  }

  private markReached(first: number, last: number): void {
    const lines = this.reached.get(this.block.file) ?? new Set();
    this.reached.set(this.block.file, lines);
    this.scope.spend((last - first) / 16);
    for (let line = first; line <= last; line++) lines.add(line);
  }
}
