/**
 * Builds a fresh component from a case's params and returns a function that applies one step to it.
 * An adapter translates between the vectors and the product's code; it decides nothing itself.
 */
export type Adapter = (params: any) => (op: string, args: any) => unknown;
