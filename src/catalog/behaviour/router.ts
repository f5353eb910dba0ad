/** How SGLang's router and each server's front end treat the two halves of a request. */
export interface RouterBehaviour {
  /** An error status from prefill closes the connection to decode. */
  cancelsDecode: boolean;
  /** Prefill's response goes to a background task. A stream then counts as load from its dispatch, and its retry leaves prefill's half running. */
  drainsPrefillApart: boolean;
  /** Each outcome counts on both workers' circuit breakers, whichever of them failed. */
  chargesBothWorkers: boolean;
  /** For `n > 1`, each server runs the prompt once to cache it and then its samples, all under one room. */
  samplesShareRoom: boolean;
  /** Among the least loaded workers, `cache_aware` draws one, where it used to take the first. */
  breaksTiesAtRandom: boolean;
  /** The default `--seed` of the release's own client, bench_serving. */
  benchSeed: number;
}
