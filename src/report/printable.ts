/** Escapes what a terminal would act on instead of showing. Line breaks stay. JSON text stays valid JSON. */
export function printable(text: string): string {
  return text.replace(
    /(?!\n)[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
