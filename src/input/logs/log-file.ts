import { type Matches, matchesIn, messageOf, type Party, UNKNOWN_MESSAGE } from "../../catalog/messages.js";
import { baseName, type Source } from "../source.js";
import { Batches } from "./batches.js";
import { LaunchText } from "./launch-text.js";
import { linesInRecord, type LogLine, partyNamed, unwrap } from "./lines.js";
import type { Occurrence, Sightings } from "./sightings.js";

/** A Python traceback that has not reached its exception yet. */
interface Traceback extends Pick<Occurrence, "time" | "seconds" | "killed" | "frame" | "side"> {
  functions: string;
  /** Its last frame's line in the file. */
  line?: number;
  /** The next line is a frame's source code, which may quote a message without printing it. */
  inFrame: boolean;
}

/** What is known of one container's lines, which a collector may interleave with another's. */
interface Stream {
  side?: Party;
  traceback?: Traceback;
}

/** Such a server logs batches of both kinds, and is neither side. */
const COLOCATED_LOOP = /\bevent_loop_(?:normal|overlap|pp)\b/;
const FRAME = /File "([^"]*)", line \d+, in (\S+)/;
const EXCEPTION = /^(?:\w+\.)*\w*(?:Error|Exception)(?::|$)/;
/** An exception of any other name is known by its module, and only where one is due. */
const QUALIFIED = /^(?:[a-z_]\w*\.)+[A-Z]\w*(?::|$)/;
/** A traceback that ends in one of these is of a process that was asked to stop. */
const STOPPED = /(?:^|[\s:\]])(?:KeyboardInterrupt|SystemExit(?:: .*)?)$/;
/** Once a traceback has begun, its last line is found behind any prefix. */
const LAST_LINE = /(?<=[\s:\]])(?:\w+\.){0,8}\w{0,60}(?:Error|Exception)(?::|$)/;
const ERROR_LEVEL =
  /^(?:\[[^\]]*\])*\s*\[?(?:ERROR|FATAL|CRITICAL)\b|^[EF]\d{4,8} \d\d:|^thread .* panicked|^(?:[\w.-]+|sglang serve): error: /;
const FAILED_REQUEST = /(Prefill|Decode) \w+ failed for request/;
const ROUTINE = /HTTP\/1\.[01]\\?" 200 /;
/** "runlog of decoder:", "### Prefill", "==> decode.log <==". */
const HEADING = /^(?=.{0,60}$).*(?:logs?\b|日志)|^.{0,24}[:：]\W{0,2}$|^#+ .{0,30}$/i;
const CUT_SHORT = "A traceback is cut off before its exception.";
const MAX_FUNCTIONS_CHARS = 4000;
const MAX_REMEMBERED = 20_000;
/** A line that has not ended by now is read in parts. A server_args line is a hundredth of it. */
const MAX_UNFINISHED_CHARS = 2 * 1024 * 1024;

/** Where the exception starts, or -1. */
function exceptionIn(text: string, traceback: Traceback | undefined): number {
  if (EXCEPTION.test(text)) return 0;
  const isDue = traceback && traceback.functions !== "" && !traceback.inFrame;
  if (!isDue || FAILED_REQUEST.test(text)) return -1;
  return QUALIFIED.test(text) ? 0 : text.search(LAST_LINE);
}

/** Reads one file a piece at a time, in bounded memory. It may hold any number of logs, commands and prose. */
export class LogFile {
  readonly batches: Batches;
  /** How many lines were a log's. */
  logLines = 0;
  private lineNumber = 1;
  private unfinished = "";
  private readonly launchText = new LaunchText();
  private readonly streams = new Map<string, Stream>();
  private readonly remembered = new Map<string, Matches>();

  constructor(
    readonly name: string,
    private readonly sightings: Sightings,
  ) {
    this.batches = new Batches(name);
  }

  write(piece: string): void {
    // A browser turns some spaces into no-break ones.
    const lines = (this.unfinished + piece.replaceAll("\u00A0", " ")).split("\n");
    this.unfinished = lines.pop() ?? "";
    for (const line of lines) {
      this.take(line);
      this.lineNumber++;
    }
    if (this.unfinished.length <= MAX_UNFINISHED_CHARS) return;
    this.take(this.unfinished);
    this.unfinished = "";
  }

  /** Returns what may hold launch commands. Every line keeps its number. */
  end(): Source {
    this.write("\n");
    for (const { traceback, side } of this.streams.values()) {
      // A crash has been counted by the line that announced it.
      if (traceback?.line === undefined || traceback.killed === "crash") continue;
      const { line, time, seconds, frame, killed } = traceback;
      const occurrence = { file: this.name, line, time, seconds, frame, killed, text: CUT_SHORT };
      this.sightings.add(UNKNOWN_MESSAGE, { ...occurrence, side: traceback.side ?? side }, CUT_SHORT);
    }
    return { name: this.name, text: this.launchText.text };
  }

  private take(raw: string): void {
    // Progress bars redraw with a carriage return, and a message may follow one.
    for (const part of linesInRecord(raw) ?? (raw.includes("\r") ? raw.split("\r") : [raw])) {
      if (this.batches.absorb(part, this.lineNumber) || ROUTINE.test(part)) {
        this.logLines++;
        this.launchText.add("", this.lineNumber, true);
      } else {
        const before = this.logLines;
        this.read(unwrap(part));
        this.launchText.add(part, this.lineNumber, this.logLines > before);
      }
    }
  }

  private streamOf(name: string): Stream {
    let stream = this.streams.get(name);
    if (!stream) {
      stream = { side: partyNamed(name) ?? partyNamed(baseName(this.name)) };
      if (this.streams.size < MAX_REMEMBERED) this.streams.set(name, stream);
    }
    return stream;
  }

  /** A long log repeats a few lines with other numbers in them. */
  private match({ text, rank }: LogLine): Matches {
    const shape = `[${rank}] ${text}`.replace(/[\da-f]{12,}|\d{3,}/g, "100");
    let matches = this.remembered.get(shape);
    if (!matches) {
      matches = matchesIn(shape);
      if (this.remembered.size < MAX_REMEMBERED) this.remembered.set(shape, matches);
      for (const clue of matches.clues) this.sightings.clues.add(clue);
    }
    return matches;
  }

  private read(line: LogLine): void {
    if (line.text === "") return;
    const { time, seconds } = line;
    const stream = this.streamOf(line.stream);
    if (stream.traceback && STOPPED.test(line.text)) stream.traceback = undefined;
    const matches = this.match(line);
    const start = exceptionIn(line.text, stream.traceback);
    const [isException, text] = [start >= 0, line.text.slice(Math.max(start, 0))];
    const inTraceback = !isException && this.followTraceback(line, stream);
    if (time || inTraceback || isException || text.includes("-req: ")) this.logLines++;
    if (inTraceback && !/hit an exception/.test(text)) return;

    const traceback = isException ? stream.traceback : undefined;
    if (isException) [stream.traceback, stream.side] = [undefined, traceback?.side ?? stream.side];
    if (traceback && COLOCATED_LOOP.test(traceback.functions)) stream.side = undefined;
    const known = messageOf(matches, traceback?.functions ?? "");
    if (!known && !isException && !ERROR_LEVEL.test(text)) return this.noteSide(line, stream);
    const occurrence: Occurrence = {
      file: this.name,
      line: this.lineNumber,
      time: traceback?.time ?? time,
      seconds: traceback?.seconds ?? seconds,
      text,
      side: known?.side ?? partyNamed(FAILED_REQUEST.exec(text)?.[1] ?? "") ?? stream.side,
      frame: traceback?.frame,
      killed: traceback?.killed,
    };
    if (known) this.sightings.add(known, occurrence);
    else this.sightings.add(UNKNOWN_MESSAGE, occurrence, text.replace(/(?:0x)?[\da-f]*\d/g, "").slice(0, 60));
  }

  /** Returns whether the line is part of a traceback. */
  private followTraceback({ text, time, seconds }: LogLine, stream: Stream): boolean {
    const killed = text.includes("hit an exception")
      ? "crash"
      : text.includes("Exception in thread") && "thread";
    if (killed) stream.traceback = { time, seconds, killed, functions: "", inFrame: false };
    const [, path, name] = FRAME.exec(text) ?? [];
    if (killed || path !== undefined || text.endsWith("Traceback (most recent call last):")) {
      const traceback = (stream.traceback ??= { time, seconds, functions: "", inFrame: false });
      traceback.inFrame = path !== undefined;
      if (path === undefined) return true;
      traceback.line = this.lineNumber;
      traceback.functions = `${traceback.functions} ${name}`.slice(-MAX_FUNCTIONS_CHARS);
      if (path.includes("/srt/")) traceback.frame = `${path.split("/").slice(-2).join("/")}: ${name}`;
      if (/disagg/.test(path + name)) traceback.side ??= partyNamed(baseName(path) + name);
      return true;
    }
    const { traceback } = stream;
    if (!traceback?.inFrame) return false;
    traceback.inFrame = false;
    // A log line from another rank may cut in.
    return !FAILED_REQUEST.test(text);
  }

  /** One pasted text may hold each server's log in turn. */
  private noteSide({ text, time }: LogLine, stream: Stream): void {
    const isHeading = time === undefined && HEADING.test(text);
    const own = /^(?:Prefill|Decode)(?= batch)|disaggregation_mode='\w+/.exec(text)?.[0];
    stream.side = partyNamed(own ?? (isHeading ? text : "")) ?? stream.side;
  }
}
