import type { Input } from "../scheduler.js";
import type { Verdict } from "./bootstrap-queue.js";

/** What a stage passes on at the end of a pass. The next stage runs the same pass one tick later. */
export interface Handoff {
  readonly inputs: readonly Input[];
  /** The ready lists so far, intersected, and the failed lists, united. */
  readonly votes: Verdict;
  readonly transferred: readonly number[];
  /** The batch, described so that the next stage can tell whether its own is the same. */
  readonly batch: string;
}

/** The last stage's lists, on their way round the pipeline. */
export interface Round {
  readonly verdict: Verdict;
  readonly release: readonly number[];
}

const NO_VERDICT: Verdict = { ready: [], failed: [] };
const NO_HANDOFF: Handoff = { inputs: [], votes: NO_VERDICT, transferred: [], batch: "" };
const NO_ROUND: Round = { verdict: NO_VERDICT, release: [] };

/**
 * One stage's end of the links between pipeline stages. Stages run in order within a tick, so each
 * link keeps the previous tick's value for its reader.
 */
export class StageLink {
  private handoff = NO_HANDOFF;
  earlierHandoff: Handoff = NO_HANDOFF;
  private round = NO_ROUND;
  earlierRound: Round = NO_ROUND;

  /** `stages` lists the links of every stage, this one among them. */
  constructor(
    private readonly stages: readonly StageLink[],
    private readonly ppRank: number,
  ) {}

  /** Absent on the first stage. */
  get received(): Handoff | undefined {
    return this.ppRank === 0 ? undefined : this.stages[this.ppRank - 1].earlierHandoff;
  }

  /** The first stage hears from the last; the others hear what the stage before them acted on. */
  get receivedRound(): Round {
    if (this.ppRank > 0) return this.stages[this.ppRank - 1].earlierRound;
    const { votes, transferred } = this.stages[this.stages.length - 1].handoff;
    return { verdict: votes, release: transferred };
  }

  /** Folds this stage's own lists into those that it received. */
  send(own: Handoff): void {
    const { received } = this;
    this.earlierHandoff = this.handoff;
    this.handoff = !received
      ? own
      : {
          ...own,
          votes: {
            ready: own.votes.ready.filter((id) => received.votes.ready.includes(id)),
            failed: [...new Set([...received.votes.failed, ...own.votes.failed])],
          },
          transferred: own.transferred.filter((id) => received.transferred.includes(id)),
        };
  }

  sendRound(round: Round): void {
    this.earlierRound = this.round;
    this.round = round;
  }
}
