/**
 * Wraps an arrow function that initialises a field. V8 puts a function that is assigned directly in its old heap,
 * from where it keeps a whole finished run alive until the next full collection.
 */
export function callback<F extends (...args: never[]) => unknown>(fn: F): F {
  return fn;
}
