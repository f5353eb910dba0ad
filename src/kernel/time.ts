export const US_PER_S = 1_000_000;

/** Simulated time is whole microseconds, so that runs agree between JavaScript engines. */
export function toUs(seconds: number): number {
  return Math.round(seconds * US_PER_S);
}

export function toSeconds(us: number): number {
  return us / US_PER_S;
}
