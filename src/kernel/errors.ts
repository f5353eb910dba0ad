/** What kind of assumption a simulated exception exposes. Checkers map kinds to invariants. */
export type ErrorKind =
  | "index"
  | "allocation"
  | "leak"
  | "device"
  | "mismatch"
  | "transport"
  | "split"
  | "other";

/** An exception that SGLang would raise. Its message is what SGLang would print. */
export class SglangError {
  // Not an Error: hunts throw thousands of these, and a stack trace costs more than a small run.
  constructor(
    readonly kind: ErrorKind,
    /** The upstream function that raises it. */
    readonly where: string,
    readonly message: string,
    /** The figures behind it, as a clause: "got request slot 31, but the map has 31 rows". */
    readonly detail?: string,
  ) {}
}

export interface SourceLocation {
  file: string;
  line: number;
  column?: number;
}

/** Input that cannot be simulated. The message names the flag or field and says what to do. */
export class InputError extends Error {
  override readonly name = "InputError";

  constructor(
    readonly problem: string,
    readonly location?: SourceLocation,
  ) {
    const column = location?.column === undefined ? "" : `:${location.column}`;
    super(location ? `${location.file}:${location.line}${column}: ${problem}` : problem);
  }
}

/** Guards pdsim's own logic. What SGLang would assert is an SglangError instead. */
export function assert(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Error(message);
}
