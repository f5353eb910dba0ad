// What Compose does to its file before any container starts.
import { isRecord } from "../../catalog/hf-fields.js";
import { readEnvFile } from "../env-file.js";
import type { Commands } from "../launch/commands.js";

/** `$$` is matched so that the name after it is left to the container's shell. */
const REFERENCE = /\$\$|\$([A-Za-z_]\w*)|\$\{(\w+)(?:(:?[-?])([^{}$]*))?\}/g;

export function isCompose(value: unknown): value is { services: Record<string, unknown> } {
  return isRecord(value) && isRecord(value.services);
}

/** The file less its `x-` templates, with the variables of `.env` and `--set` put in. Unknown ones stay. */
export function servicesOf({ services }: { services: unknown }, commands: Commands): unknown {
  const file = commands.include(".env");
  const variables = new Map([...(file ? readEnvFile(file) : []), ...commands.pinned]);
  const substitute = (whole: string, bare?: string, braced?: string, operator = "", operand = ""): string => {
    const value = variables.get(bare ?? braced ?? "");
    const isMissing = value === undefined || (value === "" && operator.startsWith(":"));
    if (!isMissing) return value;
    return operator.endsWith("-") ? operand : whole;
  };
  const filled = (value: unknown): unknown => {
    if (typeof value === "string") return value.replace(REFERENCE, substitute);
    if (Array.isArray(value)) return value.map(filled);
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, filled(item)]));
  };
  return { services: filled(services) };
}
