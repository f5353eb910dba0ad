import { compact } from "../kernel/collections.js";
import { InputError } from "../kernel/errors.js";
import type { Scenario } from "../scenario/scenario.js";
import { isKeptVariable } from "./environment.js";
import { kindOf } from "./kinds.js";
import { Commands, type Recipe } from "./launch/commands.js";
import { whyNoCommand } from "./launch/no-command.js";
import { readServerInfo } from "./launch/server-info.js";
import { MAX_ALTERNATIVES, MAX_INPUT_BYTES } from "./limits.js";
import { Problems } from "./problems.js";
import type { Documents, ReadOptions } from "./reading.js";
import { unlessSecret } from "./secrets.js";
import { cleanText, lineAt, type Source } from "./source.js";
import { suggester } from "./suggest.js";

export const TOO_MANY = `The input holds more than ${MAX_ALTERNATIVES} alternative deployments, the most that is read.`;

/** What the files hold, before any command is interpreted. */
export interface Gathered {
  commands: Commands;
  recipes: Recipe[];
  described: Partial<Scenario>;
  invariant?: string;
}

export function gather(given: readonly Source[], options: ReadOptions, documents?: Documents): Gathered {
  const problems = new Problems();
  const sources = given.flatMap((source) => problems.attempt(() => cleanSource(source)) ?? []);
  const pinned = Object.entries(options.set ?? {}).map(
    ([name, value]) => [name, unlessSecret(name, value)] as const,
  );
  noteUnused(
    pinned.map(([name]) => name),
    sources,
    problems,
  );
  const commands = new Commands(sources, new Map(pinned), problems);
  const gathered: Gathered = { commands, recipes: [], described: {} };
  const kinds = new Map(sources.map((source) => [source, kindOf(source, sources)]));
  for (const [source, kind] of kinds) {
    if (kind === "launch") commands.read(source);
    if (kind === "manifest") commands.read(source, () => documents?.readManifest(source, commands));
    if (kind === "server-info") commands.read(source, () => readServerInfo(source, commands));
    if (kind === "config") {
      commands.read(source, () =>
        documents?.readConfigServers(source).forEach((one) => commands.launch(one)),
      );
    }
    if (kind === "recipe")
      gathered.recipes.push(...(problems.attempt(() => documents?.readRecipes(source, problems)) ?? []));
    if (kind !== "scenario") continue;
    const read = problems.attempt(() => documents?.readScenarioFile(source, problems));
    if (!read) continue;
    const { invariant, ...part } = read;
    gathered.invariant ??= invariant;
    gathered.described = overlay(gathered.described, part, source.name, problems);
  }
  // Dynamo's front end serves other engines too.
  const started = commands.invocations.filter(({ program }) => program !== "dynamo-frontend");
  const isEmpty = started.length + commands.logged.length + gathered.recipes.length === 0;
  const text = [...kinds].find(([, kind]) => kind === "launch" || kind === "manifest")?.[0];
  if (text && isEmpty && !gathered.described.servers?.length && problems.errorCount === 0) {
    problems.error(whyNoCommand(text.text), { file: text.name, line: 1 });
  }
  if (gathered.recipes.length > MAX_ALTERNATIVES) {
    problems.error(TOO_MANY);
    gathered.recipes.length = 1;
  }
  return gathered;
}

/** A mistyped name would otherwise leave the script's own value in force, unseen. */
function noteUnused(names: readonly string[], sources: readonly Source[], problems: Problems): void {
  // An argument may be read as "$@", and a server reads its own variables unasked.
  const named = names.filter((name) => /^\D/.test(name) && !isKeptVariable(name));
  if (named.length === 0) return;
  // Any word but a flag's, since arithmetic names a variable without a $.
  const words = new Set(sources.flatMap(({ text }) => text.match(/(?<!\w|--)\w+/g) ?? []));
  for (const name of named) {
    if (words.has(name)) continue;
    const meant = suggester([...words])(name);
    problems.note(
      `--set ${name} does nothing: the input has no such variable.${meant ? ` Did you mean ${meant}?` : ""}`,
    );
  }
}

function cleanSource({ name, text }: Source): Source {
  if (text.length > MAX_INPUT_BYTES) {
    throw new InputError(`${name} is larger than ${MAX_INPUT_BYTES / 2 ** 20} MiB, the most that is read.`);
  }
  const nul = text.indexOf("\0");
  if (nul >= 0) {
    throw new InputError("There is a NUL character here. If the file is UTF-16, save it as UTF-8.", {
      file: name,
      line: lineAt(text, nul),
    });
  }
  return { name, text: cleanText(text) };
}

/** Servers add up, switches and router settings merge, and for the rest the later file wins. */
function overlay(
  base: Partial<Scenario>,
  part: Partial<Scenario>,
  file: string,
  problems: Problems,
): Partial<Scenario> {
  for (const key of ["sglang", "gpu", "model", "seed", "workload", "idle_s"] as const) {
    if (key in base && key in part && JSON.stringify(base[key]) !== JSON.stringify(part[key])) {
      problems.note(`${file} replaces the ${key} of an earlier file.`);
    }
  }
  return compact({
    ...base,
    ...part,
    servers: [...(base.servers ?? []), ...(part.servers ?? [])],
    defects: part.defects ? { ...base.defects, ...part.defects } : base.defects,
    router: part.router ? { ...base.router, ...part.router } : base.router,
  });
}
