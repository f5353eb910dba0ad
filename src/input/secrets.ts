const REDACTED = "[redacted]";
const SECRET_WORDS = String.raw`api[_-]?keys?|(?:access|private)[_-]key|secret|passw(?:or)?d|credentials?|(?:hf|hub|auth|access|bearer|api)[_-]token`;
const SECRET_NAME = new RegExp(`${SECRET_WORDS}|^-*(?:token|key)$`, "i");
const SECRET_FIELD = new RegExp(
  String.raw`((?:${SECRET_WORDS}|\btoken)\w{0,20}["']?\s?[:=]\s?["']?)[^\s"',&}]+`,
  "gi",
);

/** Whether a flag or variable of this name holds a credential. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Blanks credentials inside a longer value: a URL's user, a JSON field, a well-known token shape. */
export function redact(text: string): string {
  return text
    .replace(/:\/\/[^\s/@]{1,512}@/g, `://${REDACTED}@`)
    .replace(SECRET_FIELD, `$1${REDACTED}`)
    .replace(/\b(?:hf_[A-Za-z0-9]{20,}|sk-[\w-]{16,})/g, REDACTED);
}
