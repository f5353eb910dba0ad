import { isServerInfo } from "./launch/server-info.js";
import { baseName, type Source } from "./source.js";

export type Kind = "launch" | "scenario" | "manifest" | "recipe" | "config" | "server-info" | "included";

/** Not `sglang`, `gpu` or `model`, which an environment dump has too. */
const SCENARIO_KEY = /^(?:schema_version|defects|seed|servers|router|workload|idle_s|scenario):(?:\s|$)/m;
const NAMES_PROGRAM =
  /^[^#\n]*(?:sglang\.launch_server|sglang_router|bench_serving|mini_lb|\bsmg\b|dynamo\.sglang|\bsglang["',\s-]+serve\b)/m;

/** What a file is, from its name and first lines. `all` holds the files that might refer to it. */
export function kindOf(source: Source, all: readonly Source[]): Kind {
  const { name, text } = source;
  if (all.some((other) => other !== source && includes(other.text, baseName(name)))) return "included";
  if (isServerInfo(text)) return "server-info";
  if (/^ *backend: *$/m.test(text) && /^ *(?:sglang|vllm|trtllm)_config: *$/m.test(text)) return "recipe";
  const hasCommand = /^ *(?:- )?"?(?:commands?|args|entrypoint|run)"?:/m.test(text);
  if (hasCommand && (NAMES_PROGRAM.test(text) || /^ *(?:- )?image:.*sglang/m.test(text))) return "manifest";
  if (!SCENARIO_KEY.test(text) && !NAMES_PROGRAM.test(text) && /^ {0,4}model-path:/m.test(text))
    return "config";
  if (!isDocument(source))
    return SCENARIO_KEY.test(text) && !NAMES_PROGRAM.test(text) ? "scenario" : "launch";
  return /^apiVersion:|^services: *$|"apiVersion":/m.test(text) ? "manifest" : "scenario";
}

/** Whether the whole file is YAML or JSON. */
export function isDocument({ name, text }: Source): boolean {
  return /\.(?:ya?ml|json)$/i.test(name) || (/^\s*\{\s*"/.test(text) && !/^[A-Za-z]/m.test(text));
}

/** Whether a script takes this file in, with `source`, `--config` or as a file of variables. */
function includes(script: string, name: string): boolean {
  if (name === ".env" && /^services: *$/m.test(script)) return true;
  if (name === "" || !script.includes(name)) return false;
  const isNamed = /\.ya?ml$/i.test(name)
    ? /--(?:disagg-)?config\b/.test(script)
    : /(?:^|[._-])env(?![a-z])(?!.*\.sh$)/.test(name) && /--env-file|env_file:/.test(script);
  const escaped = name.replace(/[^\w]/g, "\\$&");
  const before = isNamed
    ? String.raw`^[^#\n]*[\s/="'[]`
    : String.raw`(?:^|[;&]|\bthen)[ \t]*(?:source|\.) (?:[^\n]{0,400}[/"'])?`;
  return new RegExp(String.raw`${before}${escaped}(?![\w.])`, "m").test(script);
}

export function needsDocuments(sources: readonly Source[]): boolean {
  return sources.some(
    (source) => kindOf(source, sources) !== "launch" || /--(?:disagg-)?config\b/.test(source.text),
  );
}
