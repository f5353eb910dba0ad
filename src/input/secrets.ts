const REDACTED = "[redacted]";
const SECRET_WORDS = String.raw`api[_-]?keys?|(?:access|private|account|license)[_-]?key|secret|pass(?:w(?:or)?d|phrase)|[_-](?:pass|pwd)(?![\w-])|credentials?|authorization|(?:hf|hub|auth|access|bearer|api|session|sas)[_-]?token`;
const SECRET_NAME = new RegExp(`${SECRET_WORDS}|^-*(?:token|key)$`, "i");
const SURE_SECRET = new RegExp(`${SECRET_WORDS}|^token$`, "i");
/** A quoted value, or one that runs to the next separator. */
const VALUE = String.raw`(?:(?<=")[^"]+|(?<=')[^']+|[^\s"',&}]+)`;
const SECRET_FIELD = new RegExp(
  String.raw`((?:(?:${SECRET_WORDS}|signature)\w{0,20}|(?<![a-z])(?:token|key|auth|pwd|sig))\\?["']?\s?[:=]\s?\\?["']?` +
    String.raw`|--[\w-]{0,30}(?:${SECRET_WORDS}|token) +["']?(?=\S*\d))(?:(?:Bearer|Basic) +)?(?!VALUE\b)${VALUE}`,
  "gi",
);
const KNOWN_SHAPES =
  /\b(?:hf_[A-Za-z0-9]{20,}|(?:sk|nvapi)-[\w-]{16,}|gh[pos]_\w{20,}|AKIA[A-Z\d]{16}|Bearer +[\w.~+/=-]{8,})/g;

/** Whether a flag or variable of this name holds a credential. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Blanks credentials inside a longer value: a URL's user, a JSON field, a well-known token shape. */
export function redact(text: string): string {
  return text
    .replace(/:\/\/(?:[^\s/@:]{0,256}:[^\s"',]{0,512}|[^\s/@]{1,512})@/g, `://${REDACTED}@`)
    .replace(SECRET_FIELD, `$1${REDACTED}`)
    .replace(KNOWN_SHAPES, REDACTED);
}

/** A variable's value, or a blank if it is a credential, so that no flag or other variable can pass it on. */
export function unlessSecret(name: string, value: string): string {
  return value !== "" && SURE_SECRET.test(name) ? REDACTED : value;
}
