import type { Failure, Side } from "../events/facts.js";
import type { Request } from "../network/request.js";
import { ABORTED } from "../transfer/failures.js";
import { type Caller, CONNECTION_LOST, type Worker } from "./worker.js";

/**
 * `_handle_batch_request` for `n > 1`: one HTTP call that a server's front end runs as several requests.
 * It answers when all have ended. SGLang answers a call that does not stream at its first error.
 */
export class SampleGroup {
  /** The first request to fail, and why. */
  failed: { id: number; failure: Failure } | undefined;
  anySucceeded = false;
  private readonly unsent: Request[];
  private open = 0;
  private outputLen = 0;
  private stopped = false;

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

  private submit(count: number): void {
    this.open += count;
    for (const request of this.unsent.splice(0, count)) {
      this.worker.submit(request, {
        firstToken: () => {
          if (this.unsent.length === 0) this.caller.firstToken();
        },
        answered: (side, failure, outputLen) => this.onAnswer(request, side, failure, outputLen),
      });
    }
  }

  private onAnswer({ id }: Request, side: Side, failure: Failure | undefined, outputLen: number): void {
    this.open--;
    if (this.unsent.length > 0) {
      // Within a stream, the priming run's result is thrown away, even if it is an error.
      const raised =
        failure && (!this.options.stream || failure === CONNECTION_LOST || failure.kind === "invalid");
      if (!raised && !this.stopped) return this.submit(this.unsent.length);
      this.failed = { id, failure: failure ?? ABORTED };
    } else if (failure) this.failed ??= { id, failure };
    else {
      this.anySucceeded = true;
      this.outputLen += outputLen;
    }
    if (this.open === 0) this.caller.answered(side, this.failed?.failure, this.outputLen);
  }
}
