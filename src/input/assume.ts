// Where launch text names no release or GPU, the defaults stand unless the commands could not start on them.
import { flagByDest, isAbsent } from "../catalog/flags.js";
import { findGpu, type Gpu, GPUS, traitsOf } from "../catalog/gpus.js";
import { findRelease, NEWEST_RELEASE, RELEASES } from "../catalog/releases.js";
import type { SourceLocation } from "../kernel/errors.js";
import { siteOf } from "../scenario/launch.js";
import { resolvePartial } from "../scenario/resolve.js";
import type { Scenario } from "../scenario/scenario.js";
import { Problems } from "./problems.js";

export interface Assumed {
  value: string;
  sentence: string;
}

const AMD_GPUS = ["mi300x", "mi355x"];
/** Tried in turn. They are what large models most often run on. */
const LARGER_GPUS = ["h200", "b200", "b300", ...AMD_GPUS];
/** Before the weights load, a GPU has at least this share of its memory free. */
const LEAST_FREE_SHARE = 0.85;

/** The newest release that has every flag, if that is not the newest of all. */
export function assumeRelease({ servers }: Scenario): Assumed | undefined {
  const dests = new Set(servers.flatMap(({ flags = {} }) => Object.keys(flags)));
  const flags = [...dests].flatMap((dest) => flagByDest(dest) ?? []);
  const absentFrom = (release: string): string | undefined =>
    flags.find((flag) => isAbsent(flag, findRelease(release)))?.name;
  const value = RELEASES.findLast((release) => !absentFrom(release));
  if (value === undefined || value === NEWEST_RELEASE) return undefined;
  const reason = absentFrom(RELEASES[RELEASES.indexOf(value) + 1]);
  return {
    value,
    sentence: `SGLang is taken to be ${value}, the newest modelled release that has ${reason}; --sglang names another.`,
  };
}

/** The first GPU on which the servers start, if that is not the default. `freeGib` is a logged reading. */
export function assumeGpu(
  scenario: Scenario,
  freeGib: number | undefined,
  rocmAt: SourceLocation | undefined,
): Assumed | undefined {
  const usual = siteOf(scenario).gpu;
  const isRocm = rocmAt !== undefined && !scenario.calibration;
  const isAlike = (gpu: Gpu): boolean =>
    isRocm ? AMD_GPUS.includes(gpu.name) : traitsOf(gpu).device === traitsOf(usual).device;
  const likely = [usual, ...LARGER_GPUS.map(findGpu)].filter(isAlike);
  const logged = [...likely, ...GPUS.filter(isAlike)].filter(({ memory_mib }) => {
    const share = ((freeGib ?? 0) * 1024) / memory_mib;
    return share >= LEAST_FREE_SHARE && share <= 1;
  });
  const starts = ({ name }: Gpu): boolean =>
    new Problems().attempt(() => resolvePartial({ ...scenario, gpu: name })) !== undefined;
  const gpu = logged.find(starts) ?? likely.find(starts);
  if (!gpu || gpu === usual) return undefined;
  const reason = logged.includes(gpu)
    ? `which fits the ${freeGib} GiB that the log shows free`
    : isRocm
      ? `since ${rocmAt.file}:${rocmAt.line} is written for AMD's`
      : `since these commands would not start on ${usual.name}`;
  return { value: gpu.name, sentence: `The GPU is taken to be ${gpu.name}, ${reason}; --gpu names another.` };
}
