import { isRecord } from "../../catalog/hf-fields.js";
import { InputError } from "../../kernel/errors.js";
import { LIMITS } from "../../scenario/limits.js";
import { readEnvFile } from "../env-file.js";
import { isDocument } from "../kinds.js";
import type { Commands } from "../launch/commands.js";
import { type Argument, type Invocation, mentionsProgram } from "../launch/programs.js";
import { ScriptReader } from "../shell/script.js";
import { lineAt, type Source } from "../source.js";
import { isCompose, servicesOf } from "./compose.js";
import { commandsOf, isContainer } from "./container.js";
import { splitManifests } from "./manifest-text.js";
import { variablesIn } from "./variables.js";
import { type Parsed, parseDocuments, type Path, valueAt } from "./yaml.js";

/** What a container takes from the objects around it. */
interface Surroundings {
  replicas: number;
  /** A StatefulSet's pods may be the nodes of one server. Other replicas are whole workers. */
  podsAreNodes: boolean;
  env: ReadonlyMap<string, string>;
}

/** The templates of a multi-node server's further nodes, and of its first, in LeaderWorkerSet and its kin. */
const FOLLOWER = /^(?:worker|workerTemplate|patchWorkerTemplate)$/;
const LEADER = /^(?:leader|leaderTemplate|patchLeaderTemplate|entryTemplate)$/;

/** Finds the commands in Kubernetes manifests and Compose files, whatever kind of object holds the containers. */
export function readManifest(source: Source, commands: Commands): void {
  const { manifests, rest } = isDocument(source)
    ? { manifests: source.text, rest: "" }
    : splitManifests(source.text);
  const template = /^ *\{\{|\{\{-? *(?:\.Values|\.Release|include |if )/m.exec(manifests);
  if (template) {
    throw new InputError(
      "This is a template. Give what it renders to, such as the output of helm template.",
      {
        file: source.name,
        line: lineAt(manifests, template.index),
      },
    );
  }
  new ScriptReader(commands).readFile({ ...source, text: rest });
  const documents = parseDocuments({ ...source, text: manifests }, "last").map((parsed) =>
    isCompose(parsed.value) ? { ...parsed, value: servicesOf(parsed.value, commands) } : parsed,
  );
  const reader = new ManifestReader(commands);
  for (const parsed of documents) reader.addConfigMap(parsed);
  for (const parsed of documents) {
    reader.walk(parsed.value, [], { replicas: 1, podsAreNodes: false, env: new Map() }, parsed);
  }
}

class ManifestReader {
  private readonly script: ScriptReader;
  private readonly configMaps = new Map<unknown, unknown>();
  /** The launch scripts that ConfigMaps hold, by file name. */
  private readonly scripts = new Map<string, Argument>();
  private current: Surroundings | undefined;

  constructor(private readonly commands: Commands) {
    this.script = new ScriptReader({
      problems: commands.problems,
      pinned: commands.pinned,
      include: (path) => commands.include(path),
      write: (path, text, location) => commands.write(path, text, location),
      wrapped: (text, location) => commands.wrapped(text, location),
      launch: (invocation) => this.launch(invocation),
    });
  }

  addConfigMap({ value, locate }: Parsed): void {
    if (!isRecord(value) || value.kind !== "ConfigMap" || !isRecord(value.data)) return;
    this.configMaps.set(valueAt(value, ["metadata", "name"]), value.data);
    for (const [name, text] of Object.entries(value.data)) {
      if (typeof text !== "string") continue;
      const { file, line } = locate(["data", name]);
      if (/\.ya?ml$/.test(name)) this.commands.write(name, text, { file, line: line + 1 });
      else if (mentionsProgram(text)) this.scripts.set(name, { text, line: line + 1 });
    }
  }

  walk(value: unknown, path: Path, outer: Surroundings, parsed: Parsed): void {
    if (Array.isArray(value)) value.forEach((item, i) => this.walk(item, [...path, i], outer, parsed));
    if (!isRecord(value)) return;
    const around = this.surroundings(value, path, outer, parsed);
    if (isContainer(value)) {
      this.container(value, path, around, parsed);
      return;
    }
    const hasLeader = Object.keys(value).some((key) => LEADER.test(key));
    for (const [key, child] of Object.entries(value)) {
      if (!hasLeader || !FOLLOWER.test(key)) this.walk(child, [...path, key], around, parsed);
    }
  }

  private surroundings(
    value: Record<string, unknown>,
    path: Path,
    outer: Surroundings,
    { locate }: Parsed,
  ): Surroundings {
    // In dstack, `replicas` lists groups, each with a `count`.
    const stated = Array.isArray(value.replicas)
      ? undefined
      : (value.replicas ?? (value.commands ? value.count : undefined));
    const scale = path.at(-2) === "services" ? value.scale : undefined;
    const given = stated ?? valueAt(value, ["deploy", "replicas"]) ?? scale;
    const count = typeof given === "string" && /^\d+$/.test(given) ? Number(given) : given;
    // A role's replicas are those of one group, and the object around it counts the groups.
    const groups = path.at(-2) === "roles" ? outer.replicas : 1;
    const replicas = typeof count === "number" ? count * groups : (count ?? outer.replicas);
    if (
      typeof replicas !== "number" ||
      !Number.isInteger(replicas) ||
      replicas < 0 ||
      replicas > LIMITS.workers
    ) {
      throw new InputError(
        `replicas needs a whole number up to ${LIMITS.workers}.`,
        locate([...path, "replicas"]),
      );
    }
    const sources = [value.envFrom ?? []].flat().filter((from) => !valueAt(from, ["secretRef"]));
    const maps = sources.map((from) => this.configMaps.get(valueAt(from, ["configMapRef", "name"])));
    const files = [value.env_file ?? []]
      .flat()
      .map((entry): unknown => valueAt(entry, ["path"]) ?? entry)
      .map((name) => (typeof name === "string" ? this.commands.include(name) : undefined))
      .map((file) => file && Object.fromEntries(readEnvFile(file)));
    const own = [...maps, ...files, value.env, value.envs, value.environment].flatMap((listed) =>
      variablesIn(listed, this.configMaps),
    );
    const size = value.size ?? valueAt(value, ["leaderWorkerSet", "size"]);
    if (typeof size === "number")
      own.push(["LWS_GROUP_SIZE", String(size)], ["RBG_LWP_GROUP_SIZE", String(size)]);
    if (maps.includes(undefined) || files.includes(undefined)) {
      const message =
        "The variables that envFrom or env_file names are not in the input. Give an env_file as another FILE, or SGLANG_* ones with --set.";
      this.commands.problems.note(message, locate(path));
    }
    return {
      replicas,
      podsAreNodes: outer.podsAreNodes || value.kind === "StatefulSet",
      env: own.length > 0 ? new Map([...outer.env, ...own]) : outer.env,
    };
  }

  private container(value: Record<string, unknown>, path: Path, around: Surroundings, parsed: Parsed): void {
    const env = new Map([...around.env, ...this.commands.pinned]);
    this.current = around;
    if (typeof value.image === "string")
      this.commands.wrapped(value.image, parsed.locate([...path, "image"]));
    for (const words of commandsOf(value, path, parsed, env, this.scripts)) {
      this.script.readWords(words, env, { file: parsed.locate(path).file, line: words[0].line });
    }
  }

  private launch(invocation: Invocation): void {
    const { replicas = 1, podsAreNodes = false } = this.current ?? {};
    if (podsAreNodes) for (let pod = 0; pod < replicas; pod++) this.commands.launch(invocation);
    else if (replicas > 0) this.commands.launch({ ...invocation, replicas });
  }
}
