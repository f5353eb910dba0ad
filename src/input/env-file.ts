import { unlessSecret } from "./secrets.js";
import type { Source } from "./source.js";

const ENTRY = /^[ \t]*(?:export +)?([A-Za-z_]\w*)[ \t]*=(.*)$/gm;

/** The variables in a file of NAME=VALUE lines, such as Docker and Compose take. */
export function readEnvFile({ text }: Source): [string, string][] {
  return Array.from(text.matchAll(ENTRY), ([, name, rest]) => {
    const value = /^(["'])(.*?)\1/.exec(rest.trim())?.[2] ?? rest.split(" #", 1)[0].trim();
    return [name, unlessSecret(name, value)];
  });
}
