import { Piscina } from "piscina";
import { HuntPlan, type HuntResult, type HuntSpec, type TaskResult } from "../hunt/hunt.js";
import { type Assignment, SEARCHED, STOPPED } from "./hunt-worker.js";

export interface PoolOptions {
  jobs: number;
  /** Ends the search. What has been found is still shrunk. */
  signal: AbortSignal;
  onProgress: (runs: number, findings: number) => void;
}

const PROGRESS_MS = 200;

/** A hunt on worker threads. */
export async function huntOnThreads(
  spec: HuntSpec,
  { jobs, signal, onProgress }: PoolOptions,
): Promise<HuntResult> {
  const plan = new HuntPlan(spec);
  // Every bundled file lies one folder below dist/.
  const filename = new URL("../node/hunt-worker.js", import.meta.url).href;
  // Nearly everything that a run allocates dies with it, so a large nursery saves most collections.
  const resourceLimits = { maxYoungGenerationSizeMb: 192 };
  const pool = new Piscina<Assignment, TaskResult>({
    filename,
    minThreads: jobs,
    maxThreads: jobs,
    resourceLimits,
  });
  const signals = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
  signal.addEventListener("abort", () => Atomics.store(signals, STOPPED, 1));
  const ticker = setInterval(
    () => onProgress(Atomics.load(signals, SEARCHED), plan.findingCount),
    PROGRESS_MS,
  );
  const running = new Set<Promise<void>>();
  try {
    for (;;) {
      for (let task; running.size < jobs && (task = plan.next(signal.aborted));) {
        const assigned = task;
        const done: Promise<void> = pool.run({ spec, task, signals }).then((result) => {
          running.delete(done);
          plan.accept(assigned, result);
        });
        running.add(done);
      }
      if (running.size === 0) return plan.result();
      await Promise.race(running);
    }
  } finally {
    clearInterval(ticker);
    // Tasks cut short by another's failure have nothing to add to it.
    for (const done of running) done.catch(() => {});
    await pool.destroy();
  }
}
