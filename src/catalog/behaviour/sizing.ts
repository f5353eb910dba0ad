/** How flags get their defaults and pools their sizes. */
export interface SizingBehaviour {
  /** The request-to-Mamba map has a row for every request slot, not one per state slot. */
  mambaMapCoversSlots: boolean;
  /** An NPU's attention backend is chosen before the page size that depends on it. */
  npuBackendBeforePageSize: boolean;
}
