export interface MemoryBehaviour {}
