import { gpusOf } from "../scenario/deployment.js";
import type { Examination, Extensions } from "./examine.js";

/** Following a page through the shadow memory costs about this share of a task. */
const WORK_PER_PAGE = 0.004;
const WORK_PER_RANK = 10;

function workOf({ run, monitor }: Examination): number {
  const { servers } = run.deployment;
  let tokens = 0;
  for (const { prompt } of monitor.ledger.requests.values()) tokens += prompt?.length ?? 0;
  return (
    run.tasks +
    gpusOf(run.deployment) * WORK_PER_RANK +
    (tokens / servers[0].pageSize) * servers[0].attnTpSize * WORK_PER_PAGE
  );
}

/**
 * A limit on the work of some runs, in kernel tasks, of which a core does about a million a second.
 * It stands in for a time limit, and gives the same result on every machine.
 */
export function metered(limit: number, extensions: Extensions): Extensions & { spent: () => boolean } {
  let work = 0;
  return {
    ...extensions,
    onRun(examination) {
      work += workOf(examination);
      extensions.onRun?.(examination);
    },
    spent: () => work >= limit,
  };
}
