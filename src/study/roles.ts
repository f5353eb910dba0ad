import type { FlagValue, Role, ServerSpec } from "../scenario/scenario.js";

export type Flags = Record<string, FlagValue>;

export function flagsWhere(flags: Flags | undefined, keeps: (dest: string) => boolean): Flags {
  return Object.fromEntries(Object.entries(flags ?? {}).filter(([dest]) => keeps(dest)));
}

/**
 * The first server of a role. Failing that, one made from another's command: a colocated server is most like
 * decode, whose limits on running requests are set for the whole life of a request, with prefill's chunks.
 */
export function serverFor(role: Role, servers: readonly ServerSpec[]): ServerSpec {
  const of = (wanted: Role): ServerSpec | undefined => servers.find((server) => server.role === wanted);
  const own = of(role);
  if (own) return own;
  const { faults: _, memory: __, ...other } = of("decode") ?? servers[0];
  if (role !== "colocated")
    return { ...other, role, flags: flagsWhere(other.flags, (dest) => dest !== "disaggregation_mode") };
  const isPrefills = (dest: string): boolean => /prefill|radix/.test(dest);
  const flags = {
    ...flagsWhere(other.flags, (dest) => !isPrefills(dest)),
    ...flagsWhere((of("prefill") ?? other).flags, isPrefills),
  };
  return { ...other, role, flags: flagsWhere(flags, (dest) => !dest.startsWith("disaggregation_")) };
}
