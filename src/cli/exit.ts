import { CommanderError } from "commander";
import { InputError } from "../kernel/errors.js";
import { printable } from "../report/printable.js";

export const EXIT = {
  ok: 0,
  findings: 1,
  badInput: 2,
  inconclusive: 3,
  internalError: 4,
  /** As a shell reports a process that Ctrl-C ended. */
  interrupted: 130,
} as const;

/** Wrappers such as npx and timeout pass on a signal that the whole process group got too. */
const ECHO_MS = 500;

/** Aborted by the first Ctrl-C, or by a scheduler's SIGTERM, so that the work so far is kept. A second ends the process. */
export function interruption(): AbortController {
  const interrupt = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, function onSignal(): void {
      interrupt.abort();
      setTimeout(() => process.off(signal, onSignal), ECHO_MS).unref();
    });
  }
  return interrupt;
}

/** Says what went wrong on standard error, and returns the exit code for it. */
export function reportFailure(error: unknown): number {
  // Commander has printed its own message, or the help.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  if (error instanceof InputError) {
    process.stderr.write(`${printable(error.message)}\n`);
    return EXIT.badInput;
  }
  const detail = error instanceof Error ? (error.stack ?? error.message) : JSON.stringify(error);
  process.stderr.write(`Internal error. Please report it, with the input.\n${printable(detail ?? "")}\n`);
  return EXIT.internalError;
}

/** Runs the program. A command sets `process.exitCode` for its verdict, and throws for the rest. */
export async function runToExit(main: () => Promise<unknown>): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      // The reader has seen enough, as with `| head`.
      if (error.code === "EPIPE") process.exit();
      process.exit(stream === process.stdout ? reportFailure(error) : EXIT.internalError);
    });
  }
  process.on("uncaughtException", (error) => process.exit(reportFailure(error)));
  try {
    await main();
  } catch (error) {
    process.exitCode = reportFailure(error);
  }
}
