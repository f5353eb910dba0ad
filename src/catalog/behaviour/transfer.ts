/** How the two sides shake hands, move KV and tell each other of failure. */
export interface TransferBehaviour {
  // Descriptors

  /** Whose item length NIXL's generic path uses for V buffers. */
  nixlVItemLen: "own" | "k";
  /** NIXL prepares per-region KV descriptors when a peer registers, and KV leaves the generic path. */
  nixlPreparesKv: boolean;
  /** NIXL's prepared source list has a head group per distinct head, not per decode rank. */
  nixlCollapsesHeadGroups: boolean;
  /** NIXL takes head counts from the model's total and wraps the destination offset. */
  nixlWrapsHeads: boolean;
  nixlSlicesMambaState: boolean;
  /** Decode ranks that share a replicated head are all sent that head. */
  scatterFollowsReplication: boolean;
  /** Head slicing measures each buffer by its own item length, not by the first K buffer's. */
  slicesByOwnWidth: boolean;
  /** Query, key and value parts of the convolution state are sliced one by one. */
  slicesConvByBlock: boolean;
  /** A pipeline stage finds decode's V buffers by layer, not by guessing from the two list lengths. */
  pairsKvByLayer: boolean;
  /** A pipeline stage of a hybrid model pairs its buffers by layer, not by position in the list. */
  pairsHybridByLayer: boolean;
  /** Mooncake trims whichever state page list is longer. */
  trimsLongerStateList: boolean;
  registersDraftIndexer: boolean;

  // Sending

  nixlSendsFrom: "scheduler" | "threads";
  /** What names the sender in a NIXL notification. */
  nixlNoticeKey: "pp-rank" | "tp-rank" | "both";
  /** Of the prefill ranks that feed one decode rank, only one writes its metadata slot. */
  oneRankWritesMetadata: boolean;
  /** A model with no state pool still gets its metadata write, and decode expects no state for it. */
  nixlHandlesEmptyState: boolean;
  /** A NIXL error on the scheduler's thread fails the request instead of the scheduler. */
  nixlCatchesErrors: boolean;
  nixlReportsReasons: boolean;
  nixlDrainsBeforeDeadline: boolean;
  checksStateWrite: boolean;
  /** An exception in a Mooncake transfer thread fails the request instead of the thread. */
  threadCatchesErrors: boolean;
  /** One failed write bars the peer until it registers again. */
  blacklistsPeer: boolean;

  // Status tables

  failedIsFinal: boolean;
  /** Receiver set-up stops at a failed lookup instead of going on to WaitingForInput. */
  setupStopsOnFailure: boolean;
  abortWritesTable: boolean;
  ignoresFailureOfUnknownRoom: boolean;
  nixlSenderSeesAbort: boolean;
  /** The NIXL receiver has a `clear` that removes its table entries. */
  nixlClearsReceiver: boolean;
  /** Entries of failed requests are removed on every path, and those that no request claims expire. */
  clearsFailedRooms: boolean;

  // Failure notices

  sendsAbortNotice: boolean;
  skipsFailedChunks: boolean;
  nixlListenerReadsAbort: boolean;
  /** An abort notice that arrives before its request is remembered. */
  remembersEarlyAbort: boolean;
  /**
   * When decode frees the pages of a failed transfer. `deferred` waits for prefill's acknowledgement
   * for at most 30 s; `on-ack` waits for as long as it takes.
   */
  decodeRelease: "at-once" | "deferred" | "on-ack";
  prefillSendsFailure: boolean;

  // Deadlines

  nixlBootstrapTimeout: boolean;
  /** Prefill gives up on a transfer when decode would. */
  prefillTransferTimeout: boolean;
  /** A send on a full socket fails the request after a second instead of blocking. */
  sendHasDeadline: boolean;

  // Bootstrap

  registrationAttempts: number;
  heartbeatSeesRestart: boolean;
  handshakeChecksDtype: boolean;
  /** The handshake refuses TP sizes that the backend cannot bridge. */
  handshakeChecksTp: boolean;
  /** A refused handshake fails the request instead of the decode scheduler. */
  mismatchFailsRequest: boolean;
  /** A failed request leaves the list of those waiting for their prefill's topology. */
  dropsFailedPending: boolean;
  /** A request that names its prefill DP rank still waits for the topology. */
  explicitRankWaitsForTopology: boolean;
  /** A replica without DP attention reports its own DP rank, not its attention DP rank of 0. */
  reportsReplicaRank: boolean;
  /** Prefill fails a request that reached another DP rank than its room implies. */
  checksDpRank: boolean;
}
