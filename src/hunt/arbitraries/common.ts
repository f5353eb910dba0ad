import * as fc from "fast-check";

export const ABSENT = fc.constant(undefined);

/** One of `values`, or about half the time nothing; always nothing when not `enabled`. */
export function maybe<T>(enabled: boolean, ...values: T[]): fc.Arbitrary<T | undefined> {
  return enabled ? fc.constantFrom<T | undefined>(...values.map(() => undefined), ...values) : ABSENT;
}

/** A fraction from 0 to 1, to be scaled once the pool that it refers to is known. */
export const FRACTION = fc.nat(1000).map((thousandths) => thousandths / 1000);
