/** Well above real deployments, and low enough that nothing built from them exhausts memory. */
export const LIMITS = {
  workers: 4096,
  ranksPerWorker: 1024,
  draftSteps: 64,
  pageSize: 65_536,
  poolTokens: 2 ** 28,
  /** Request slots and Mamba slots, each. */
  slots: 2 ** 22,
  transferQueues: 1024,
  /** Longer timers never fire in a run, and are shortened to this to keep time exact. */
  timerS: 1e9,
} as const;
