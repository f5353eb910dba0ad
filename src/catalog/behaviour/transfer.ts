export interface TransferBehaviour {}
