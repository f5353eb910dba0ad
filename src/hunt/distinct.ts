interface Blamed {
  readonly defects: readonly string[];
  readonly invariant: string;
  readonly message: string;
}

/** What tells unexplained violations apart: their message, less its request and its figures. */
function signatureOf({ invariant, message }: Blamed): string {
  return `${invariant} ${message.replace(/^Request \d+(, [^,]*,)?/, "").replace(/[\d,]*\d/g, "N")}`;
}

/** Drops those whose every defect is named by one with a smaller cause, or by an earlier one. */
export function distinct<B extends Blamed>(violations: readonly B[]): B[] {
  const named = new Set<string>();
  return violations
    .toSorted((a, b) => a.defects.length - b.defects.length)
    .filter((violation) => {
      const keys = violation.defects.length > 0 ? violation.defects : [signatureOf(violation)];
      const isNew = keys.some((key) => !named.has(key));
      for (const key of keys) named.add(key);
      return isNew;
    });
}
