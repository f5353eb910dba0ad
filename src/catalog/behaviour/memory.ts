/** How pools hand out indices and how prefix caches keep them. */
export interface MemoryBehaviour {
  /** 1 once request slot 0 is kept back as padding. */
  firstRequestSlot: 0 | 1;
  /** Which free request slot prefill takes. Decode always takes the one that has waited longest. */
  prefillSlotOrder: "fifo" | "lifo";
  /** What a short pool asks the plain and Mamba trees to evict. The SWA tree is always asked for the shortfall. */
  evictionTarget: "whole-allocation" | "shortfall";
  /** Warm-up and health requests insert nothing into the tree. */
  fakeRequestsSkipTree: boolean;
  /** With pages above one token, decode preallocates SWA pages for the prompt's last window only. */
  preAllocSwaTailOnly: boolean;
  /** Preallocating a tail also clears the SWA mapping of the positions before it. */
  swaTailClearsMapping: boolean;
  /** Pages that a request keeps behind its window when it gives up SWA pages. */
  swaEvictMarginPages: number;
  /** The paged SWA allocator asks for the pages that a batch needs, not for its tokens plus a page per request. */
  swaExtendCountsPages: boolean;
  /** Restoring a tombstone's SWA pages leaves its full pages in place while another request has them locked. */
  swaRevivalKeepsLockedSlots: boolean;
}
