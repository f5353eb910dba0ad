import type { Deployment } from "../scenario/deployment.js";
import { faultsOf, type Scenario } from "../scenario/scenario.js";

/**
 * Into how many groups a scheduler's TP ranks fall that do the same things at the same instants. Where
 * no one watches them, one group stands for all. A fault can set a rank apart, and so can the addresses
 * that it writes to when the sides differ in size, unless pages are only `counted`.
 */
export function equalRankGroups(scenario: Scenario, { servers }: Deployment, counted: boolean): number {
  if (faultsOf(scenario).length > 0 || servers.some(({ spec }) => spec.faults?.length)) return 1;
  const sizes = servers.map(({ attnTpSize }) => attnTpSize);
  const least = Math.min(...sizes);
  if (sizes.every((size) => size === least)) return least;
  const sizeOfRole = new Map(servers.map(({ role, attnTpSize }) => [role, attnTpSize]));
  const regular = servers.every(
    ({ role, attnTpSize }) => attnTpSize === sizeOfRole.get(role) && attnTpSize % least === 0,
  );
  return counted && regular ? least : 1;
}
