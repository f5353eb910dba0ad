import type { Failure, Side } from "../events/facts.js";
import type { Request } from "../network/request.js";
import { ABORTED } from "../transfer/rooms.js";
import { type Caller, CONNECTION_LOST, type Worker } from "./worker.js";

/** `_handle_batch_request` for `n > 1`: one HTTP call that a server's front end runs as several requests. */
export class SampleGroup implements Caller {
  private readonly unsent: Request[];
  private open = 0;
  private outputLen = 0;
  private failure: Failure | undefined;
  private stopped = false;
  private closed = false;

  /** If `primed`, the first request only caches the prompt, and the rest wait for it. */
  constructor(
    private readonly worker: Worker,
    requests: readonly Request[],
    private readonly caller: Caller,
    private readonly options: { primed: boolean; stream: boolean },
  ) {
    this.unsent = [...requests];
  }

  start(): void {
    this.submit(this.options.primed ? 1 : this.unsent.length);
  }

  /** The connection has closed, so samples that have not begun never will. */
  stop(): void {
    this.stopped = true;
  }

  firstToken(): void {
    if (this.unsent.length === 0) this.caller.firstToken();
  }

  answered(side: Side, failure: Failure | undefined, outputLen: number): void {
    this.open--;
    if (this.closed) return;
    const priming = this.unsent.length > 0;
    // An error ends the call at once, unless it can be reported inside a stream.
    const fatal =
      failure && (!this.options.stream || failure === CONNECTION_LOST || failure.kind === "invalid");
    if (priming && !fatal && !this.stopped) return this.submit(this.unsent.length);
    if (!priming) this.outputLen += outputLen;
    this.failure = fatal ? failure : (this.failure ?? failure ?? (priming ? ABORTED : undefined));
    if (this.open > 0 && !fatal) return;
    this.closed = true;
    this.caller.answered(side, this.failure, this.outputLen);
  }

  private submit(count: number): void {
    this.open += count;
    for (const request of this.unsent.splice(0, count)) this.worker.submit(request, this);
  }
}
