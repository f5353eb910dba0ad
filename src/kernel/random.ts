import seedrandom from "seedrandom";

/** Uniform in [0, 1). */
export type Random = () => number;

/** A stream keyed by seed, stable id and purpose, so that deleting one request redraws nothing else. */
export function randomStream(seed: number, purpose: string, id: number): Random {
  return seedrandom.alea(`${seed} ${purpose} ${id}`);
}

/** Uniform over `low` to `high`, both included. */
export function randomInt(random: Random, low: number, high: number): number {
  return low + Math.floor(random() * (high - low + 1));
}
