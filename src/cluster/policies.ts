import type { Prompt } from "../kernel/prompt.js";
import type { Random } from "../kernel/random.js";
import type { RouterPolicy } from "../scenario/scenario.js";
import type { Upstream } from "./upstream.js";

/** Picks one of at least two workers. */
export type Policy = (workers: readonly Upstream[], prompt: Prompt, random: Random) => Upstream;

/** `cache_aware` goes by load alone when both of these gaps between the busiest and the idlest are exceeded. */
const BALANCE_ABSOLUTE = 64;
const BALANCE_RELATIVE = 1.5;
const CACHE_THRESHOLD = 0.3;

function leastLoaded(workers: readonly Upstream[]): Upstream {
  return workers.reduce((best, worker) => (worker.load < best.load ? worker : best));
}

interface PrefixNode {
  readonly children: Map<number, PrefixNode>;
  /** How much of this segment the router has sent to its last `worker`. */
  length: number;
  worker: Upstream | undefined;
}

function cacheAware(): Policy {
  const root: PrefixNode = { children: new Map(), length: 0, worker: undefined };
  return (workers, { runs, length }) => {
    // Only segments that several requests can share are worth remembering.
    const path: PrefixNode[] = [];
    let matched = 0;
    let owner: Upstream | undefined;
    for (let i = 0, node = root; i < runs.length && runs[i] >= 0; i += 2) {
      const child = node.children.get(runs[i]) ?? { children: new Map(), length: 0, worker: undefined };
      node.children.set(runs[i], child);
      matched += Math.min(child.length, runs[i + 1]);
      owner = child.worker ?? owner;
      child.length = Math.max(child.length, runs[i + 1]);
      path.push((node = child));
    }
    const idlest = leastLoaded(workers);
    const most = workers.reduce((load, worker) => Math.max(load, worker.load), 0);
    const skewed = most - idlest.load > BALANCE_ABSOLUTE && most > idlest.load * BALANCE_RELATIVE;
    const chosen = !skewed && owner?.available && matched > length * CACHE_THRESHOLD ? owner : idlest;
    for (const node of path) node.worker = chosen;
    return chosen;
  };
}

export function createPolicy(name: RouterPolicy): Policy {
  let turn = 0;
  switch (name) {
    case "round_robin":
      return (workers) => workers[turn++ % workers.length];
    case "random":
      return (workers, _, random) => workers[Math.floor(random() * workers.length)];
    case "power_of_two":
      return (workers, _, random) => {
        const first = Math.floor(random() * workers.length);
        const second = (first + 1 + Math.floor(random() * (workers.length - 1))) % workers.length;
        return leastLoaded([workers[first], workers[second]]);
      };
    case "cache_aware":
      return cacheAware();
  }
}
