import { assumedBase, matchModel, type ModelShape } from "../catalog/models.js";
import { ROLES } from "../events/facts.js";
import { LIMITS } from "../scenario/limits.js";
import type { Launched } from "./launch/interpret.js";
import type { ReadServer } from "./launch/workers.js";
import type { Problems } from "./problems.js";
import type { ReadOptions } from "./reading.js";
import { redact } from "./secrets.js";
import { explainUnknown, isKnown } from "./shell/unknown.js";
import { baseName } from "./source.js";

function workersIn(servers: readonly ReadServer[]): number {
  return servers.reduce((sum, { count = 1 }) => sum + count, 0);
}

/** Squares the workers that were read with the addresses that the router lists. */
export function matchRouter(servers: ReadServer[], { router, arePods }: Launched, problems: Problems): void {
  if (
    router?.isDisaggregated === false &&
    servers.some(({ role }) => role === "prefill" || role === "decode")
  ) {
    problems.error(
      "The router needs --pd-disaggregation to serve prefill and decode workers. Add it.",
      router.location,
    );
  }
  if (router?.isDisaggregated && servers.length > 0 && servers.every(({ role }) => role === "colocated")) {
    problems.error(
      "This router serves prefill and decode workers, but no server has --disaggregation-mode. Add it to each.",
      router.location,
    );
  }
  for (const role of ROLES) {
    const own = servers.filter((server) => server.role === role);
    const [listed, read] = [router?.addresses[role] ?? 0, workersIn(own)];
    // One address may be a Service in front of many pods.
    if (listed === 0 || read === 0 || listed === read || (arePods && listed < read)) continue;
    if (read === 1) {
      own[0].count = listed;
      const message = `The router lists ${listed} ${role} workers. All were taken to run the one ${role} command.`;
      if (!own[0].mirrored) problems.note(message, router?.location);
    } else {
      problems.error(
        `The router lists ${listed} ${role} ${listed === 1 ? "address" : "addresses"}, but the input starts ` +
          `${read} ${role} workers. Give one command, or one for each address.`,
        router?.location,
      );
    }
  }
  const workers = workersIn(servers);
  if (workers > LIMITS.workers)
    problems.error(`The input has ${workers} workers. The most is ${LIMITS.workers}.`);
}

/** Gives each server the model that its path alone would not, and returns the scenario's own. */
export function settleModels(
  servers: ReadServer[],
  described: string | ModelShape | undefined,
  { model: chosen, findLocalModel }: ReadOptions,
  problems: Problems,
): string | ModelShape | undefined {
  const local = (model: unknown, server?: ReadServer): ModelShape | undefined =>
    typeof model === "string" ? problems.attempt(() => findLocalModel?.(model), locate(server)) : undefined;
  for (const server of servers) {
    if (chosen !== undefined) delete server.model;
    else if (server.model !== undefined) server.model = local(server.model, server) ?? server.model;
    else if (described === undefined) {
      const model = local(server.flags?.model_path, server) ?? fromOtherClues(server, problems);
      if (model) server.model = model;
    }
  }
  const model = chosen ?? local(described) ?? described;
  const names = servers.map((server) => server.model ?? model ?? server.flags?.model_path);
  for (const name of new Set([model, ...names])) {
    const base = typeof name === "string" && assumedBase(name);
    if (base)
      problems.note(
        `${redact(name)} is taken to have the shape of ${base.name}. If not, give --model its config.json.`,
      );
  }
  return typeof model === "string" ? redact(model) : model;
}

function fromOtherClues(server: ReadServer, problems: Problems): string | undefined {
  const { model_path: path, served_model_name: served } = server.flags ?? {};
  if (typeof path === "string" && matchModel(path)) return undefined;
  // In $MODELS/Qwen3-32B, the part that matters is known.
  const unsettled = server.unsettled?.model_path ?? "";
  const lastPart = baseName(unsettled.replace(/\/$/, ""));
  if (lastPart !== "" && isKnown(lastPart)) return lastPart;
  if (typeof served === "string" && matchModel(served)) {
    problems.note(`The model was taken from --served-model-name ${served}.`, locate(server));
    return served;
  }
  if (!isKnown(unsettled)) {
    problems.error(`--model-path depends on ${explainUnknown(lastPart)} Or give --model.`, locate(server));
  }
  return undefined;
}

function locate(server: ReadServer | undefined): { file: string; line: number } | undefined {
  const source = server?.source;
  return source && { file: source.file, line: source.flag_lines?.model_path ?? source.line };
}
