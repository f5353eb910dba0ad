import type { Role, ServerSpec } from "../../scenario/scenario.js";
import { type Problems, quote } from "../problems.js";
import { explainUnknown, isKnown } from "../shell/unknown.js";
import type { Launch } from "./server.js";
import type { StartupLog } from "./startup-log.js";

/** A server as far as it was understood. */
export interface ReadServer extends Omit<ServerSpec, "role"> {
  role?: Role;
  /** Flags whose value could not be read, as written. */
  unsettled?: Record<string, string>;
  /** The text gives no command for this role. It copies the other role's. */
  mirrored?: boolean;
  log?: StartupLog;
}

/** What naturally differs between the nodes of one server. */
const PER_NODE = new Set([
  "node_rank",
  "host",
  "port",
  "dist_init_addr",
  "base_gpu_id",
  "disaggregation_ib_device",
]);

/** Joins logged `ServerArgs` lines to their commands, and nodes to their server. Returns one for each server. */
export function groupServers(launches: readonly Launch[]): Launch[] {
  const servers: Launch[][] = [];
  for (const launch of mergeLogLines(launches)) {
    const nodes = serverOf(launch, servers);
    if (nodes) nodes.push(launch);
    else servers.push([launch]);
  }
  return servers.map(headOf);
}

export function toReadServer(head: Launch, problems: Problems): ReadServer {
  const { flags, lines, location, replicas = 1, env, unsettled, log } = head;
  const role = roleOf(head);
  const mode = flags.get("disaggregation_mode");
  problems.addAll(head.problems);
  if (!role && mode !== undefined) {
    problems.error(`--disaggregation-mode must be prefill or decode, not ${quote(String(mode))}.`, {
      file: location.file,
      line: lines.get("disaggregation_mode") ?? location.line,
    });
  }
  return {
    role,
    ...(replicas !== 1 && { count: replicas }),
    flags: Object.fromEntries(
      [...flags].filter(([dest]) => role !== "colocated" || dest !== "disaggregation_mode"),
    ),
    ...(Object.keys(env).length > 0 && { env }),
    source: { ...location, flag_lines: Object.fromEntries(lines) },
    ...(unsettled.size > 0 && { unsettled: Object.fromEntries(unsettled) }),
    ...(log && { log }),
  };
}

export function toServerSpec({
  role,
  unsettled: _,
  log: __,
  mirrored: ___,
  ...spec
}: ReadServer): ServerSpec | undefined {
  return role && { role, ...spec };
}

export function written(launch: Launch, dest: string): string | undefined {
  return launch.flags.has(dest) ? String(launch.flags.get(dest)) : launch.unsettled.get(dest);
}

function mergeLogLines(launches: readonly Launch[]): Launch[] {
  const merged = launches.filter(({ cutShort }) => cutShort === undefined);
  for (const logged of launches.filter(({ cutShort }) => cutShort !== undefined)) {
    const agrees = (launch: Launch, dest: string): boolean =>
      !launch.flags.has(dest) || !logged.flags.has(dest) || written(launch, dest) === written(logged, dest);
    const same = merged.filter((launch) =>
      ["disaggregation_mode", "model_path", "host", "port", "node_rank"].every((dest) =>
        agrees(launch, dest),
      ),
    );
    const { file, line } = logged.location;
    const command =
      same.findLast(({ location }) => location.file === file && location.line < line) ?? same[0];
    if (!command) {
      merged.push(logged);
      if (logged.cutShort) {
        logged.problems.error(
          "This ServerArgs line is cut short. Give all of it, or the launch command.",
          logged.location,
        );
      }
      continue;
    }
    command.loggedAt = [...(command.loggedAt ?? []), logged.location];
    if (logged.log) command.log ??= logged.log;
    for (const [dest, value] of logged.flags) {
      if (command.flags.has(dest)) continue;
      command.flags.set(dest, value);
      command.unsettled.delete(dest);
      if (command.location.file === file) command.lines.set(dest, line);
    }
  }
  return merged;
}

function rankOf(launch: Launch): unknown {
  return launch.unsettled.has("node_rank") ? undefined : (launch.flags.get("node_rank") ?? 0);
}

/** The nodes read so far of the server that `launch` belongs to. */
function serverOf(launch: Launch, servers: readonly Launch[][]): Launch[] | undefined {
  const nnodes = written(launch, "nnodes") ?? "1";
  if (nnodes === "1") return undefined;
  const rank = rankOf(launch);
  // Its controller starts the other nodes from the same template.
  if (launch.replicas !== undefined && rank === undefined) return undefined;
  const open = servers.filter(
    (nodes) =>
      nodes.length !== Number(nnodes) &&
      written(nodes[0], "nnodes") === nnodes &&
      written(nodes[0], "disaggregation_mode") === written(launch, "disaggregation_mode") &&
      (rank === undefined || nodes.every((node) => rankOf(node) !== rank)),
  );
  const address = written(launch, "dist_init_addr");
  const same = open.find(([first]) => written(first, "dist_init_addr") === address);
  if (same && rank === undefined && !isKnown(nnodes)) {
    launch.problems.error(
      `How these nodes form servers depends on ${explainUnknown(nnodes)}`,
      launch.location,
    );
  }
  // Node 0 may call itself by another name than the others use for it.
  return same ?? (rank ? open.findLast((nodes) => nodes.some((node) => rankOf(node) === 0)) : undefined);
}

function headOf(nodes: readonly Launch[]): Launch {
  const head = nodes.find((node) => rankOf(node) === 0) ?? nodes[0];
  for (const node of nodes) {
    head.problems.addAll(node.problems);
    const differing = [...new Set([...head.flags.keys(), ...node.flags.keys()])].filter(
      (dest) => !PER_NODE.has(dest) && written(head, dest) !== written(node, dest),
    );
    if (differing.length > 0) {
      head.problems.note(
        `This node differs from the one on line ${head.location.line} in ${differing.join(", ")}. ` +
          "That one's values were used for the whole server.",
        node.location,
      );
    }
  }
  // A loop's command has no one rank: that depends on the machine.
  const ranks = nodes
    .filter(({ location }) => location.line === head.location.line && location.file === head.location.file)
    .map(rankOf);
  if (ranks.length > 1 && head.flags.delete("node_rank")) head.unsettled.set("node_rank", ranks.join(" or "));
  return head;
}

export function roleOf({ flags, unsettled, incomplete }: Launch): Role | undefined {
  const mode = flags.get("disaggregation_mode") ?? "null";
  if (mode === "prefill" || mode === "decode") return mode;
  return mode === "null" && !unsettled.has("disaggregation_mode") && !incomplete ? "colocated" : undefined;
}
