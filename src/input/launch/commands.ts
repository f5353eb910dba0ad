import { InputError, type SourceLocation } from "../../kernel/errors.js";
import { MAX_LAUNCH_COMMANDS, MAX_LAUNCH_WORDS, MAX_SCRIPT_CHARS, MAX_SCRIPT_LINES } from "../limits.js";
import type { Problems } from "../problems.js";
import { ScriptReader, type ScriptHost } from "../shell/script.js";
import { withConstants, withoutWordLists, withProgram } from "../shell/foreign.js";
import { onlyVariable } from "../shell/unknown.js";
import { baseName, type Source } from "../source.js";
import { whyNoCommand } from "./no-command.js";
import { splitOptions } from "./options.js";
import { type Invocation, mentionsProgram } from "./programs.js";
import type { Launch } from "./server.js";
import { readServerArgs } from "./server-args.js";
import { isLog, readStartupLogs, type StartupLog } from "./startup-log.js";
import { type Stated, statedIn } from "./stated.js";

const TIMESTAMP = /^\[?\d{4}-\d\d-\d\d[ T]\d/;

/** One deployment of a recipe file, as the commands that it stands for. */
export interface Recipe {
  name: string;
  invocations: Invocation[];
  bench?: Invocation;
  stated: Stated[];
}

/** Everything that launch text holds, gathered before any flag is interpreted. */
export class Commands implements ScriptHost {
  readonly invocations: Invocation[] = [];
  readonly logged: Launch[] = [];
  readonly startupLogs: StartupLog[] = [];
  readonly stated: Stated[] = [];
  /** YAML files that a script writes, by base name. Padding keeps their line numbers those of the script. */
  readonly written = new Map<string, Source>();
  private words = 0;

  constructor(
    private readonly sources: readonly Source[],
    public pinned: ReadonlyMap<string, string>,
    readonly problems: Problems,
  ) {}

  include(path: string): Source | undefined {
    return this.sources.find(({ name }) => baseName(name) === baseName(path));
  }

  /** Compares two places by the order of the files, then by line. */
  readonly order = (a: SourceLocation, b: SourceLocation): number => {
    const indexOf = ({ file }: SourceLocation): number => this.sources.findIndex(({ name }) => name === file);
    return a.file === b.file ? a.line - b.line : indexOf(a) - indexOf(b);
  };

  write(path: string, text: string, { file, line }: SourceLocation): void {
    this.written.set(baseName(path), { name: file, text: "\n".repeat(line - 1) + text });
  }

  wrapped(text: string, location: SourceLocation): void {
    this.stated.push(...statedIn(text, location));
  }

  launch(invocation: Invocation): void {
    const { program, location, args } = invocation;
    if (args.some(({ text }) => text === "--help" || text === "-h" || text.startsWith("--version"))) return;
    if (args.length === 0 && program !== "dynamo-frontend") {
      this.problems.note("This command has no flags, so it was left out.", location);
      return;
    }
    this.checkRoom(location);
    this.words += args.length;
    if (this.words > MAX_LAUNCH_WORDS) {
      this.refuse(`The launch commands have more than ${MAX_LAUNCH_WORDS} words in all.`, location);
    }
    this.invocations.push(invocation);
  }

  /** Reads a script or pasted text. `readCommands` takes over for files in which commands are not shell. */
  read(source: Source, readCommands?: () => void): void {
    const found = (): number =>
      this.invocations.length + this.logged.length + this.stated.length + this.startupLogs.length;
    const [foundBefore, statedBefore, errorsBefore] = [found(), this.stated.length, this.problems.errorCount];
    const lines = source.text.split("\n");
    this.problems.attempt(() => {
      for (const [index, text] of lines.entries()) {
        this.stated.push(...statedIn(text, { file: source.name, line: index + 1 }));
        const launch = readServerArgs(text, source.name, index + 1);
        if (!launch) continue;
        this.checkRoom(launch.location);
        this.logged.push(launch);
      }
      for (const log of readStartupLogs(source, lines).slice(-MAX_LAUNCH_COMMANDS))
        this.startupLogs.push(log);
      if (readCommands) readCommands();
      // Logs and environment dumps are long, and need no shell parser.
      else if (
        /launch_|serv(?:e\b|ing)|dynamo|mini_lb|bench_|--(?:model|policy|pd-|worker-)|\b(?:source|\.) /.test(
          source.text,
        )
      )
        this.readScript(source.name, lines);
    });
    const isOnlyStating = found() - foundBefore === this.stated.length - statedBefore;
    const exported = lines.findIndex((line) => /^export +(?:SGLANG|MC)_/.test(line));
    if (isOnlyStating && found() > foundBefore && exported >= 0 && this.sources.length > 1) {
      this.problems.note("These variables reach no server, since no script sources this file.", {
        file: source.name,
        line: exported + 1,
      });
    }
    if (found() > foundBefore || this.problems.errorCount > errorsBefore) return;
    const mention = lines.findIndex(mentionsProgram);
    if (mention < 0 && this.sources.length > 1 && isLog(lines)) {
      this.problems.note("This log has no start-up lines, so it was not used.", {
        file: source.name,
        line: 1,
      });
      return;
    }
    this.problems.error(
      mention >= 0
        ? "This launch command is commented out, only printed, or never run. Give the commands that run."
        : whyNoCommand(source.text),
      { file: source.name, line: Math.max(mention, 0) + 1 },
    );
  }

  private readScript(name: string, lines: readonly string[]): void {
    const size = { lines: 0, chars: 0 };
    const kept = lines.map((line, i) => {
      if (line === "" || (TIMESTAMP.test(line) && !mentionsProgram(line))) return "";
      size.chars += line.length;
      if (++size.lines <= MAX_SCRIPT_LINES && size.chars <= MAX_SCRIPT_CHARS) return line;
      const message =
        `More than ${MAX_SCRIPT_LINES} lines or ${MAX_SCRIPT_CHARS / 2 ** 20} MiB here have no timestamp. ` +
        "Give the commands in a file of their own.";
      return this.refuse(message, { file: name, line: i + 1 });
    });
    const text = kept.join("\n");
    const source = { name, text: withProgram(withConstants(withoutWordLists(text))) };
    const { invocations, pinned } = this;
    const start = invocations.length;
    new ScriptReader(this).readFile(source);
    const variable = roleVariable(invocations.slice(start), text);
    if (variable === undefined) return;
    // One script for both roles, which is run once for each.
    const isServer = ({ program }: Invocation): boolean =>
      program === "server" || program === "dynamo-worker";
    const others = invocations.splice(start).filter((one) => !isServer(one));
    for (const role of ["prefill", "decode"]) {
      this.pinned = new Map([...pinned, [variable, role]]);
      new ScriptReader(this).readFile(source);
    }
    this.pinned = pinned;
    invocations.push(...invocations.splice(start).filter(isServer), ...others);
  }

  private checkRoom(location: SourceLocation): void {
    if (this.invocations.length + this.logged.length >= MAX_LAUNCH_COMMANDS) {
      this.refuse(
        `The input starts more than ${MAX_LAUNCH_COMMANDS} programs, the most that is read.`,
        location,
      );
    }
  }

  /** Past a limit, nothing that was gathered is worth the time to interpret. */
  private refuse(message: string, location: SourceLocation): never {
    this.invocations.length = this.logged.length = 0;
    throw new InputError(message, location);
  }
}

/** The unset variable that gives a server its role, in a script that tests for a role by name. */
function roleVariable(invocations: readonly Invocation[], text: string): string | undefined {
  if (!/^ *["']?(?:prefill|decode)["']?[|)]|= +["']?(?:prefill|decode)["']? +\]/m.test(text))
    return undefined;
  const options = invocations.flatMap(({ args }) => splitOptions(args).options);
  const modes = options.filter(({ name }) => name === "--disaggregation-mode");
  const [variable, other] = new Set(modes.map(({ values }) => onlyVariable(values[0] ?? "")));
  return other === undefined ? variable : undefined;
}
