import { canonicalVariable, isServerVariable, parseSwitch } from "../catalog/env.js";
import { FLAG_NAMES, flagByDest, type FlagInfo } from "../catalog/flags.js";
import { findGpu } from "../catalog/gpus.js";
import { findModel } from "../catalog/models.js";
import { findRelease } from "../catalog/releases.js";
import { ROLES } from "../events/facts.js";
import { InputError } from "../kernel/errors.js";
import { LIMITS } from "../scenario/limits.js";
import {
  ROUTER_POLICIES,
  type Role,
  type RouterPolicy,
  type Scenario,
  type ServerSpec,
} from "../scenario/scenario.js";
import { flagsWhere } from "../study/roles.js";
import type { Axis, AxisValue, Setting } from "../study/sweep/variants.js";
import { BENCH_NAMES, describeRange, RANGES } from "../workload/ranges.js";
import { identifyFlag, isSecretFlag, parseNumber, typedValue } from "./flag-values.js";
import { quote } from "./problems.js";
import { isSecretName } from "./secrets.js";
import { cleanText } from "./source.js";
import { suggester } from "./suggest.js";

/** What a key changes. `target` is the same for all its spellings. */
interface Key {
  target: string;
  role?: Role;
  read(text: string): Setting;
}

/** Presets and files that values name, where the caller can find more than the built-in ones. */
export interface Named {
  gpu?: (name: string) => Scenario["gpu"];
  model?: (name: string) => Scenario["model"];
}

const ROLE_PREFIX = /^-*(prefill|decode|colocated)(?:[.:_-](.+))?$/i;
const ALIASES = new Map(
  Object.entries({
    release: "sglang",
    "model-path": "model",
    count: "workers",
    replicas: "workers",
    pd: "workers",
    "link-speed": "link",
    "nic-gbit-s": "link",
    "max-concurrency": "concurrency",
    ...Object.fromEntries(Object.entries(BENCH_NAMES).map(([own, theirs]) => [theirs, own])),
  }),
);
const UNSET = "default";

function number(text: string, type: "int" | "float", min = 1, max: number = LIMITS.workers): number {
  const value = /^inf(?:inity)?$/i.test(text) ? Infinity : parseNumber(text, type);
  if (value !== undefined && value >= min && value <= max) return value;
  throw new InputError(`${quote(text)} is not ${describeRange({ type, min, max })}.`);
}

function policy(text: string): RouterPolicy {
  const found = ROUTER_POLICIES.find((name) => name === text.toLowerCase().replaceAll("-", "_"));
  if (found) return found;
  throw new InputError(`${quote(text)} is not one of ${ROUTER_POLICIES.join(", ")}.`);
}

/** "3" workers of each role; "1p3d" or "1:3" disaggregated; "4c" colocated. */
function workers(text: string, role?: Role): Setting {
  const [, prefill, decode] = /^(\d+)(?:p|:)(\d+)d?$/i.exec(text) ?? [];
  const [, colocated] = /^(\d+)c$/i.exec(text) ?? [];
  if (role || /^\d+$/.test(text)) return { kind: "count", role, count: number(text, "int") };
  if (colocated) return { kind: "workers", counts: { colocated: number(colocated, "int") } };
  if (!prefill) throw new InputError(`${quote(text)} is not a number of workers, such as 2, 1p3d or 4c.`);
  return { kind: "workers", counts: { prefill: number(prefill, "int"), decode: number(decode, "int") } };
}

function ownKeys(named: Named): Map<string, (text: string, role?: Role) => Setting> {
  const { gpu = (name) => findGpu(name).name, model = findModel } = named;
  const load = (change: keyof typeof RANGES) => (text: string) => {
    const { type, min, max } = RANGES[change];
    return { kind: "load", load: { [change]: number(text, type, min, max) } } as const;
  };
  return new Map(
    Object.entries<(text: string, role?: Role) => Setting>({
      workers,
      sglang: (text) => ({ kind: "site", site: { sglang: findRelease(text).name } }),
      gpu: (text) => ({ kind: "site", site: { gpu: gpu(text) } }),
      model: (text) => ({ kind: "site", site: { model: model(text) } }),
      link: (text) => ({
        kind: "link",
        gbit_s: number(text.replace(/ ?G(?:bps|bit\/s|b\/s)?$/, ""), "float", 0.001, 1e6),
      }),
      policy: (text, role) => ({
        kind: "router",
        router: {
          ...(role !== "decode" && { prefill_policy: policy(text) }),
          ...(role !== "prefill" && { decode_policy: policy(text) }),
        },
      }),
      rate: load("rate"),
      concurrency: load("maxConcurrency"),
      "num-prompts": load("numPrompts"),
      "input-len": load("inputLen"),
      "output-len": load("outputLen"),
      "prefix-len": load("prefixLen"),
      "range-ratio": load("rangeRatio"),
      burstiness: load("burstiness"),
      turns: load("turns"),
      "think-time": load("thinkTime"),
    }),
  );
}

function flagKey(flag: FlagInfo, role: Role | undefined): Key {
  if (flag.dest === "disaggregation_mode")
    throw new InputError("Roles are varied by workers, as in workers=2p2d,4c.");
  if (isSecretFlag(flag.dest, flag))
    throw new InputError(`${flag.name} is a credential, and changes no result.`);
  const valueOf = (text: string): Extract<Setting, { kind: "flag" }>["value"] => {
    if (text === UNSET) return null;
    if (flag.arity !== "switch") return typedValue(flag, flag.arity === "many" ? text.split(/ +/) : [text]);
    const on = text === "on" || (text !== "off" && parseSwitch(text));
    if (on === undefined)
      throw new InputError(`${flag.name} is a switch. Give true or false, not ${quote(text)}.`);
    return on || null;
  };
  return {
    target: flag.dest,
    role,
    read: (text) => ({ kind: "flag", role, name: flag.dest, value: valueOf(text) }),
  };
}

function bareOf(key: string): string {
  return key.replace(/^-+/, "").replaceAll("_", "-").toLowerCase();
}

function keyOf(written: string, scenario: Scenario, named: Named): Key {
  const spelling = written.replace(/^(?:router|load|workload)\./, "");
  // Some flags start with a role's name, as --prefill-max-requests does.
  const isFlag = FLAG_NAMES.includes(`--${bareOf(spelling)}`);
  const [, prefix, rest = prefix ? "workers" : spelling] = (!isFlag && ROLE_PREFIX.exec(spelling)) || [];
  const role = prefix?.toLowerCase() as Role | undefined;
  if (isServerVariable(rest) && !isSecretName(rest)) {
    const name = canonicalVariable(rest);
    return {
      target: name,
      role,
      read: (text) => ({ kind: "env", role, name, value: text === UNSET ? null : text }),
    };
  }
  const bare = bareOf(rest);
  const target = ALIASES.get(bare) ?? bare;
  const keys = ownKeys(named);
  const read = keys.get(target);
  if (read && role && target !== "workers" && target !== "policy")
    throw new InputError(`${target} is the same for every server. Leave out "${role}".`);
  if (read) return { target, role, read: (text) => read(text, role) };
  if (target === "seed") throw new InputError("Every row is run on several seeds: --seeds says how many.");
  const { flag, mistyped } = identifyFlag(`--${bare}`, findRelease(scenario.sglang));
  if (flag && !mistyped) return flagKey(flag, role);
  const known = [...keys.keys(), ...ALIASES.keys(), ...ROLES, "tp", "dp", "pp", "ep"];
  const suggest = suggester([...known, ...FLAG_NAMES.map((name) => name.slice(2))]);
  const intended = bare.split(".").map(suggest);
  const hint = intended.every(Boolean)
    ? `Did you mean ${[role ?? [], intended].flat().join(".")}?`
    : `Give a launch flag, an SGLANG_* variable or one of ${[...keys.keys()].join(", ")}.`;
  throw new InputError(`there is no such key. ${hint}`);
}

/** A count replaces all of a role's commands by its first, which would hide a difference between them. */
function checkAlike(servers: readonly ServerSpec[], role: Role | undefined): void {
  const settingsOf = ({ flags, env = {} }: ServerSpec): string =>
    [
      flagsWhere(flags, (dest) => !/gpu_id|node_rank/.test(dest) && flagByDest(dest)?.class !== "harmless"),
      env,
    ]
      .flatMap((record) => Object.entries(record).map(String).sort())
      .join();
  for (const server of servers.filter((own) => own.role === (role ?? own.role))) {
    if (servers.some((other) => other.role === server.role && settingsOf(other) !== settingsOf(server)))
      throw new InputError(
        `the ${server.role} commands differ, so it is not clear which to repeat. Keep one.`,
      );
  }
}

function shown(text: string): AxisValue {
  return text === "true" || text === "false"
    ? text === "true"
    : String(Number(text)) === text
      ? Number(text)
      : text;
}

/** Reads `KEY=A,B,...` texts, as `--vary` takes them. */
export function readAxes(texts: readonly string[], scenario: Scenario, named: Named = {}): Axis[] {
  const earlier: Key[] = [];
  const roles = new Set<string>(scenario.servers.map(({ role }) => role));
  const axes = texts.map((text) => {
    const [, written, list] = /^\s*([^=]*?)\s*=(.*)$/s.exec(cleanText(text)) ?? [];
    const values = (list ?? "").split(",").map((value) => value.trim());
    if (!written || values.includes(""))
      throw new InputError(
        `--vary ${quote(text)}: give KEY=A,B,... with no empty value, such as decode.tp=2,4.`,
      );
    try {
      const key = keyOf(written, scenario, named);
      const repeated = values.find((value, i) => values.indexOf(value) !== i);
      if (repeated) throw new InputError(`${quote(repeated)} is given twice.`);
      const overlaps = ({ target, role }: Key): boolean =>
        target === key.target && (role ?? key.role) === (key.role ?? role);
      if (earlier.some(overlaps)) throw new InputError("an earlier --vary changes the same thing. Keep one.");
      if (key.target === "workers") checkAlike(scenario.servers, key.role);
      earlier.push(key);
      return {
        key: written,
        values: values.map((value) => ({ value: shown(value), setting: key.read(value) })),
      };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      throw new InputError(`--vary ${quote(written).slice(1, -1)}: ${error.problem}`);
    }
  });
  for (const { setting } of axes.flatMap(({ values }) => values))
    if (setting.kind === "workers") for (const role in setting.counts) roles.add(role);
  const absent = earlier.findIndex(({ role }) => role && !roles.has(role));
  if (absent >= 0)
    throw new InputError(`--vary ${axes[absent].key}: there is no ${earlier[absent].role} server.`);
  return axes;
}
