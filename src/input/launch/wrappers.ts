import type { Problems } from "../problems.js";
import { baseName } from "../source.js";
import type { Argument } from "./programs.js";

const CONTAINER_TOOLS = new Set(["docker", "podman", "nerdctl"]);

/** The environment that reaches a program through the words before it, such as `env A=1` or `docker run -e A=1`. */
export function environmentBehind(
  wrappers: readonly Argument[],
  outer: ReadonlyMap<string, string>,
  file: string,
  problems: Problems,
): Map<string, string> {
  const env = new Map(outer);
  let beforeContainer = outer;
  for (const [i, { text, line }] of wrappers.entries()) {
    if (CONTAINER_TOOLS.has(baseName(text)) && /^(?:run|exec|container)$/.test(wrappers[i + 1]?.text ?? "")) {
      // A container inherits only what -e passes in.
      beforeContainer = new Map(env);
      env.clear();
    }
    if (text.startsWith("--env-file")) {
      problems.note("--env-file is not read. Add the SGLANG_* variables in it with -e.", { file, line });
    }
    const [, name, value] = /^(?:--env=|-e(?=[A-Z]))?([A-Za-z_]\w*)(?:=(.*))?$/s.exec(text) ?? [];
    if (name === undefined) continue;
    const passed = text.startsWith("-") || /^(?:-e|--env)$/.test(wrappers[i - 1]?.text ?? "");
    const given = value ?? (passed ? beforeContainer.get(name) : undefined);
    if (given !== undefined) env.set(name, given);
  }
  return env;
}
