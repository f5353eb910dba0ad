import { lastAtMost } from "../kernel/collections.js";
import { type Random, randomInt, randomStream } from "../kernel/random.js";
import { toSeconds } from "../kernel/time.js";
import type {
  GeneratedWorkload,
  RandomWorkload,
  RequestSpec,
  SharedPrefixWorkload,
} from "../scenario/workload.js";
import { NumpyRandom } from "./numpy.js";
import { pacer } from "./pacing.js";
import type { Arrival } from "./requests.js";

/** bench_serving's defaults. */
export const RANDOM_DEFAULTS = {
  num_prompts: 1000,
  random_input_len: 1024,
  random_output_len: 1024,
  random_range_ratio: 0,
};
export const SHARED_PREFIX_DEFAULTS = {
  gsp_num_groups: 64,
  gsp_prompts_per_group: 16,
  gsp_system_prompt_len: 2048,
  gsp_question_len: 128,
  gsp_output_len: 256,
  gsp_range_ratio: 1,
};

/** Each call draws the next. */
interface Dataset {
  prefix: () => RequestSpec["prefix"];
  questionLen: () => number;
  outputLen: () => number;
  /** For the gaps, if they have a stream of their own. */
  random?: Random;
}

function setting(workload: SharedPrefixWorkload, key: keyof typeof SHARED_PREFIX_DEFAULTS): number {
  return workload[key] ?? SHARED_PREFIX_DEFAULTS[key];
}

/** How many conversations there are, of one turn or more. */
export function promptCount(workload: GeneratedWorkload): number {
  if (workload.kind === "random") return workload.num_prompts ?? RANDOM_DEFAULTS.num_prompts;
  return (
    workload.num_prompts ?? setting(workload, "gsp_num_groups") * setting(workload, "gsp_prompts_per_group")
  );
}

export function* generatedArrivals(workload: GeneratedWorkload, seed: number): Generator<Arrival> {
  const { num_turns: turns = 1, ignore_eos } = workload;
  const count = promptCount(workload);
  // These requests cannot be deleted one by one, so one stream serves them all.
  const random = randomStream(seed, "workload", 0);
  const dataset =
    workload.kind === "random" ? randomDataset(workload, random, seed) : groupedDataset(workload, random);
  const nextUs = pacer(workload, dataset.random ?? random);
  for (let i = 0, atUs = 0; i < count; i++, atUs = nextUs()) {
    const id = i * turns + 1;
    const prefix = dataset.prefix();
    const first: Arrival = {
      id,
      at_s: toSeconds(atUs),
      input_len: (prefix?.length ?? 0) + dataset.questionLen(),
      output_len: dataset.outputLen(),
      prefix,
      // The warm-up sends the first prompt, which stays cached.
      conversation: turns > 1 || i === 0 ? id : undefined,
      ignore_eos,
      nextTurn: undefined,
    };
    for (let turn = 1, last = first; turn < turns; turn++) {
      const input_len = last.input_len + last.output_len + dataset.questionLen();
      last = last.nextTurn = { ...last, id: id + turn, input_len };
    }
    yield first;
  }
}

/** The bounds of bench_serving's `compute_random_lens`. */
function rangeOf(most: number, ratio: number): [least: number, most: number] {
  return [Math.min(most, Math.max(1, Math.floor(most * ratio))), most];
}

function lengths(random: Random, [least, most]: [number, number]): () => number {
  return () => randomInt(random, least, most);
}

function randomDataset(workload: RandomWorkload, random: Random, seed: number): Dataset {
  const { random_range_ratio: ratio = RANDOM_DEFAULTS.random_range_ratio, numpy_seed } = workload;
  const inputs = rangeOf(workload.random_input_len ?? RANDOM_DEFAULTS.random_input_len, ratio);
  const outputs = rangeOf(workload.random_output_len ?? RANDOM_DEFAULTS.random_output_len, ratio);
  const shared = workload.random_prefix_len ? { group: 0, length: workload.random_prefix_len } : undefined;
  const prefix = (): RequestSpec["prefix"] => shared;
  if (numpy_seed === undefined)
    return { prefix, questionLen: lengths(random, inputs), outputLen: lengths(random, outputs) };
  // bench_serving draws every prompt's length, then every answer's, then the gaps.
  const count = workload.drawn_prompts ?? promptCount(workload);
  const [first, second, third] = [0, 1, 2].map(() => new NumpyRandom(numpy_seed + seed));
  second.skip(count, ...inputs);
  third.skip(count, ...inputs).skip(count, ...outputs);
  return {
    prefix,
    questionLen: () => first.int(...inputs),
    outputLen: () => second.int(...outputs),
    random: third.uniform,
  };
}

function groupedDataset(workload: SharedPrefixWorkload, random: Random): Dataset {
  const draw = (key: keyof typeof SHARED_PREFIX_DEFAULTS): (() => number) =>
    lengths(random, rangeOf(setting(workload, key), setting(workload, "gsp_range_ratio")));
  const systemLens = Uint32Array.from(
    { length: setting(workload, "gsp_num_groups") },
    draw("gsp_system_prompt_len"),
  );
  const nextGroup = groupOrder(workload, random);
  return {
    prefix() {
      const group = nextGroup();
      return { group, length: systemLens[group] };
    },
    questionLen: draw("gsp_question_len"),
    outputLen: draw("gsp_output_len"),
  };
}

/** Past the last prompt of the last group it starts again, with new questions. */
function groupOrder(workload: SharedPrefixWorkload, random: Random): () => number {
  const groups = setting(workload, "gsp_num_groups");
  const perGroup = setting(workload, "gsp_prompts_per_group");
  if (workload.gsp_zipf_alpha) return zipf(groups, workload.gsp_zipf_alpha, random);
  let sent = 0;
  if (workload.gsp_ordered) return () => Math.floor(sent++ / perGroup) % groups;
  // A shuffle that keeps no list: a group is accepted in proportion to what it has left.
  const left = new Uint32Array(groups);
  return () => {
    if (sent++ % (groups * perGroup) === 0) left.fill(perGroup);
    for (;;) {
      const group = randomInt(random, 0, groups - 1);
      if (random() * perGroup >= left[group]) continue;
      left[group]--;
      return group;
    }
  };
}

function zipf(groups: number, alpha: number, random: Random): () => number {
  let total = 0;
  const cumulative = Float64Array.from({ length: groups }, (_, i) => (total += (i + 1) ** -alpha));
  return () => {
    const target = random() * total;
    return lastAtMost(groups - 1, (i) => cumulative[i], target) + 1;
  };
}
