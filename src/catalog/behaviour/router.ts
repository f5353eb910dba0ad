/** How SGLang's router treats the two halves of a request. */
export interface RouterBehaviour {
  /** An error status from prefill closes the connection to decode. */
  cancelsDecode: boolean;
  /** Each outcome counts on both workers' circuit breakers, whichever of them failed. */
  chargesBothWorkers: boolean;
}
