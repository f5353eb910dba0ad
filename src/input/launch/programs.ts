import type { SourceLocation } from "../../kernel/errors.js";

export type Program =
  | "server"
  | "dynamo-worker"
  | "router"
  | "mini-lb"
  | "dynamo-frontend"
  | "bench"
  | "vllm-bench"
  | "inferencex-bench"
  | "other-bench"
  | "co-launch";

export const BENCHES: readonly Program[] = ["bench", "vllm-bench", "inferencex-bench"];

export interface Argument {
  text: string;
  line: number;
}

/** One start of a program that pdsim knows, with its words expanded. */
export interface Invocation {
  program: Program;
  args: readonly Argument[];
  env: ReadonlyMap<string, string>;
  location: SourceLocation;
  /** The unknowns that decide how often it runs. */
  repeated?: string;
  /** Pods that run it, in a manifest. */
  replicas?: number;
}

const MODULES = new Map<string, Program>([
  ["sglang.launch_server", "server"],
  ["dynamo.sglang", "dynamo-worker"],
  ["dynamo.sglang.worker", "dynamo-worker"],
  ["dynamo.sglang.decode_worker", "dynamo-worker"],
  ["dynamo.frontend", "dynamo-frontend"],
  ["sglang_router.launch_router", "router"],
  ["sglang_router.launch_server", "co-launch"],
  ["sglang.srt.disaggregation.mini_lb", "mini-lb"],
  ["sglang.srt.disaggregation.launch_lb", "mini-lb"],
  ["sgl_pdlb.launch_lb", "mini-lb"],
  ["sglang.bench_serving", "bench"],
  ["sglang.benchmark.serving", "bench"],
  ["infx.bench_serving.benchmark_serving", "inferencex-bench"],
  ["sglang.bench_one_batch_server", "other-bench"],
]);

const SCRIPTS = new Map<string, Program>([
  ["launch_server.py", "server"],
  ["mini_lb.py", "mini-lb"],
  ["bench_serving.py", "bench"],
  ["benchmark_serving.py", "inferencex-bench"],
]);

/** Programs that are named by their first words. */
const COMMANDS: readonly (readonly [readonly string[], Program])[] = [
  [["vllm", "bench", "serve"], "vllm-bench"],
  [["sglang", "serve"], "server"],
  ...["sglang-router", "smg", "amg"].flatMap((name) => [
    [[name, "launch"], "router"] as const,
    [[name, "server"], "co-launch"] as const,
  ]),
];
/** These are also the names of packages and folders, so they count only with a flag after them. */
const ROUTERS = ["sglang-router", "sgl-model-gateway", "smg"];

const anyOf = (names: Iterable<string>): string => [...names].join("|").replaceAll(".", "\\.");

/** Where a command names its program. A traceback's `launch_server.py", line 7` does not count. */
export const PROGRAM_PATTERN = new RegExp(
  String.raw`-m[ \t]*["']?(?:${anyOf(MODULES.keys())})\b|\b(?:${COMMANDS.map(([words]) => words.join(" +")).join("|")})(?![\w-])|\b(?:${anyOf(SCRIPTS.keys())})(?=\s+[-\\$"]|$)` +
    String.raw`|^[ \t]*(?:[\w./]*/)?(?:${anyOf(ROUTERS)})(?= +(?:--|\\))|^[ \t]*(?:${anyOf(MODULES.keys())})(?=\s+[-\\])`,
  "m",
);

export function mentionsProgram(text: string): boolean {
  return PROGRAM_PATTERN.test(text);
}

/** Finds the program behind any wrappers (`nohup`, `srun`, `docker run ... IMAGE`), and where its arguments start. */
export function findProgram(words: readonly Argument[]): { program: Program; argsAt: number } | undefined {
  for (const [i, { text }] of words.entries()) {
    const name = text.slice(text.lastIndexOf("/") + 1);
    const command = COMMANDS.find(([own]) =>
      own.every((word, at) => word === (at ? words[i + at]?.text : name)),
    );
    if (command) return { program: command[1], argsAt: i + command[0].length };
    if (i === 0 && ROUTERS.includes(name) && words[1]?.text.startsWith("--"))
      return { program: "router", argsAt: 1 };
    const module = words[i - 1]?.text === "-m" ? text : text.startsWith("-m") ? text.slice(2) : "";
    const program = MODULES.get(module) ?? SCRIPTS.get(name);
    if (program) return { program, argsAt: i + 1 };
  }
  return undefined;
}
