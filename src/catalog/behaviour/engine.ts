export interface EngineBehaviour {}
