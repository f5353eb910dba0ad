import { findGpu, matchGpu } from "../../catalog/gpus.js";
import { findRelease } from "../../catalog/releases.js";
import type { SourceLocation } from "../../kernel/errors.js";
import type { Problems } from "../problems.js";

/** A release or GPU that the text names, or a sign of the platform that it runs on. */
export interface Stated {
  kind: "sglang" | "gpu" | "platform";
  value: string;
  /** 0: a comment meant for pdsim. 1: a tool's output or an image tag. 2: a passing mention. 3: any other comment, or part of a name. */
  doubt: number;
  location: SourceLocation;
}

const VERSION = String.raw`v?(0\.\d+\.\d+(?:\.?rc\d+|\.post\d+)?)`;

const PATTERNS: readonly (readonly [Stated["kind"], number, RegExp])[] = [
  ["sglang", 0, /^\s*#\s*sglang\s*:\s*v?(\d\S*|reference)\s*$/i],
  [
    "sglang",
    1,
    new RegExp(String.raw`^[^#]*?\bsglang(?:\[[\w,]+\]==|==|:\s*| {2,}| version:? )${VERSION}`, "i"),
  ],
  ["sglang", 2, new RegExp(String.raw`\bsglang[ :]+${VERSION}`, "i")],
  // A rebuilt image, a squashed one, or a folder. Dynamo's runtime and the router have versions of their own.
  [
    "sglang",
    3,
    new RegExp(
      String.raw`^[^#]*?\bsglang(?:(?![\w-]{0,60}(?:runtime|router|gateway|kernel|omni|jax))[\w-]{1,60}:|[-+_])(?=v?0\.[45]\.)${VERSION}`,
      "i",
    ),
  ],
  ["gpu", 0, /^\s*#\s*gpu\s*:\s*([A-Za-z].*|9\d\d[A-Za-z].*)$/i],
  ["gpu", 1, /^\s*[GN]PU \d[\d,]*: ([A-Za-z][^(]*)/],
  ["gpu", 1, /^\|\s+\d+\s+(NVIDIA(?: \S+)+?)\s+(?:On|Off)\s/],
  ["gpu", 1, /^\s*nvidia\.com\/gpu\.product:\s*["']?([\w-]+)/],
  ["gpu", 2, /^#SBATCH +--(?:gres[= ]gpu:|gpus(?:-per-node)?[= ])([A-Za-z]\w+):/],
  ["gpu", 2, /^[\s*-]*(?:hardware|gpus?|npus?)\s*:\s*(?:\d+ ?[x×*] ?)?(.+)$/i],
  ["gpu", 2, /\bcloud\.google\.com\/gke-accelerator["']?:\s*["']?([\w-]+)/],
  ["gpu", 3, /^\s*#.*?\b\d+ ?[x×*] ?([A-Z]{1,2}\d{2,3}[\w-]*(?: (?:\d+ ?GB?|NVL|PCIe)\b)?)/i],
  ["gpu", 3, /^#SBATCH +(?:--constraint|--partition|-[Cp])[= ]["']?([\w-]+)/],
  ["gpu", 3, /^[^#]*?-rocm\d+-(mi3[05]x)\b/],
];

/** SGLang's ROCm images are built for a family. */
const IMAGE_GPUS: Readonly<Record<string, string>> = { mi30x: "mi300x", mi35x: "mi355x" };

const PLATFORMS = [
  [
    "rocm",
    /\b(?:HIP|ROCR)_VISIBLE_DEVICES=|\/dev\/kfd|amd\.com\/gpu|ROCM available: True|attention-backend[ =]aiter|transfer-backend[ =]mori/,
  ],
  ["cuda", /nvidia\.com\/gpu|nvidia-smi|--gpus |CUDA available: True/],
] as const;

/** Where the text shows that it runs on AMD's GPUs, unless it provides for NVIDIA's too. */
export function rocmSign(all: readonly Stated[]): SourceLocation | undefined {
  const signs = all.filter(({ kind }) => kind === "platform");
  return signs.every(({ value }) => value === "rocm") ? signs[0]?.location : undefined;
}

export function statedIn(line: string, location: SourceLocation): Stated[] {
  if (!/sglang|[gn]pu|nvidia|hardware|\d ?[x×*]|#SBATCH|_VISIBLE_|kfd|available:|-backend/i.test(line))
    return [];
  const start = line.slice(0, 2000).trimEnd();
  const signs = PLATFORMS.filter(([, pattern]) => pattern.test(start) && !/^\s*#/.test(start));
  const named = PATTERNS.flatMap(([kind, doubt, pattern]): Stated[] => {
    const text = pattern.exec(start)?.[1].trim();
    if (text === undefined) return [];
    const value =
      kind === "gpu" ? matchGpu(IMAGE_GPUS[text] ?? text)?.name : text.toLowerCase().replace(".rc", "rc");
    // A passing mention that names no known GPU is probably about something else.
    return value === undefined && doubt >= 2 ? [] : [{ kind, value: value ?? text, doubt, location }];
  });
  return [...named, ...signs.map(([value]): Stated => ({ kind: "platform", value, doubt: 3, location }))];
}

/** The surest statement wins. Two equally sure ones must agree. */
export function settleStated(
  kind: "sglang" | "gpu",
  all: readonly Stated[],
  problems: Problems,
): string | undefined {
  const [first, ...others] = all
    .filter((stated) => stated.kind === kind)
    .toSorted((a, b) => a.doubt - b.doubt);
  if (!first) return undefined;
  const { value, doubt, location } = first;
  const rival = others.find((other) => other.doubt === doubt && other.value !== value);
  // Comments that name several GPUs are comparing them.
  if (rival && doubt === 3) return undefined;
  if (rival) {
    const both = `${rival.value} here and ${value} at ${location.file}:${location.line}`;
    problems.error(`The text names ${both}. Choose with --${kind}.`, rival.location);
    return undefined;
  }
  if (doubt >= 2) problems.note(`${value} was taken from this line. --${kind} gives another.`, location);
  return problems.attempt(() => (kind === "gpu" ? findGpu(value) : findRelease(value)).name, location);
}
