// Apart from the schema, so that reading launch commands does not load zod.

export const MAX_REQUESTS = 10_000_000;
/** Requests listed one by one. */
export const MAX_SCRIPTED_REQUESTS = 50_000;
/** One prompt or one answer. */
export const MAX_TOKENS = 100_000_000;
/** A year. */
export const MAX_SECONDS = 366 * 86_400;
