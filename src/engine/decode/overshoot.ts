import type { Rows } from "../../events/facts.js";
import type { Rank } from "../rank.js";
import { rowsOf } from "../state-indices.js";
import { heldTokens } from "./budget.js";
import type { DecodeReq } from "./queues.js";

/**
 * With overlap, a request ends while one more step for it is running. These are that step's writes to
 * memory already freed: the only ones of decode's own that could touch another request's prompt.
 */
export class Overshoot {
  private launched = 0;
  private ended = 0;
  private writes: { req: DecodeReq; rows: Rows[] }[] = [];

  constructor(private readonly rank: Rank) {}

  /** Call at each launch. Returns what to do when that step ends. */
  afterStep(): () => void {
    const step = ++this.launched;
    return () => {
      const { tracer, place: at } = this.rank;
      this.ended = step;
      for (const { req, rows } of this.writes)
        tracer.emit("computed", req.id, { at, prompt: req.prompt, rows });
      this.writes = [];
    };
  }

  /** Call before the request is freed. */
  note(req: DecodeReq): void {
    if (this.ended === this.launched) return;
    const { config, memory } = this.rank;
    const from = heldTokens(req);
    const to = Math.min(req.row.length, from + (config.speculation?.draftTokens ?? 1));
    // The step rewrites a Mamba state too. That slot is reused at once on a full server, so the outcome
    // would rest on the estimated step times alone, and it is left out.
    const rows = rowsOf(config, memory, req, { from, to, windowFrom: from });
    this.writes.push({ req, rows: rows.filter(({ pool }) => pool !== "mamba") });
  }
}
