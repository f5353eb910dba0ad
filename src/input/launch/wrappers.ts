import { readEnvFile } from "../env-file.js";
import type { ScriptHost } from "../shell/script.js";
import { baseName } from "../source.js";
import type { Argument } from "./programs.js";

const CONTAINER_TOOLS = new Set(["docker", "podman", "nerdctl"]);

/** The environment that reaches a program through the words before it, such as `env A=1` or `docker run -e A=1`. */
export function environmentBehind(
  wrappers: readonly Argument[],
  outer: ReadonlyMap<string, string>,
  file: string,
  host: Pick<ScriptHost, "problems" | "include">,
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
      const source = host.include(text.split("=")[1] ?? wrappers[i + 1]?.text ?? "");
      if (!source) host.problems.note("--env-file was not read. Give it as another FILE.", { file, line });
      // -e wins, on whichever side it stands.
      for (const [name, value] of source ? readEnvFile(source) : []) if (!env.has(name)) env.set(name, value);
    }
    const [, name, value] = /^(?:--env=|-e(?=[A-Z]))?([A-Za-z_]\w*)(?:=(.*))?$/s.exec(text) ?? [];
    if (name === undefined) continue;
    const passed = text.startsWith("-") || /^(?:-e|--env)$/.test(wrappers[i - 1]?.text ?? "");
    const given = value ?? (passed ? beforeContainer.get(name) : undefined);
    if (given !== undefined) env.set(name, given);
  }
  return env;
}

/** How many copies of a command `srun` starts. Without a count of tasks, it starts one on each node. */
export function copiesBehind(wrappers: readonly Argument[]): number {
  const start = wrappers.findIndex(({ text }) => baseName(text) === "srun");
  if (start < 0) return 1;
  const words = wrappers.slice(start + 1).map(({ text }) => text);
  // Its options end at the first word that is neither one nor a value.
  const end = words.findIndex((word, i) => !word.startsWith("-") && !/^-[^=]*$/.test(words[i - 1] ?? ""));
  const options = ` ${words.slice(0, end < 0 ? undefined : end).join(" ")} `;
  const count = (names: string): number | undefined => {
    const text = new RegExp(` (?:${names})[ =]?(\\S+) `).exec(options)?.[1];
    return text === undefined ? undefined : Number(text);
  };
  const copies = count("-n|--ntasks(?!-)") ?? (count("-N|--nodes") ?? 1) * (count("--ntasks-per-node") ?? 1);
  return Number.isInteger(copies) && copies > 1 ? copies : 1;
}
