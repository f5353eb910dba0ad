import type { Failure, FailureKind, KVPoll } from "../events/facts.js";
import type { SglangError } from "../kernel/errors.js";
import { toSeconds } from "../kernel/time.js";
import type { RankContext } from "./context.js";

export function failureOf(kind: FailureKind, where: string, message: string): Failure {
  return { kind, where, message };
}

export function failureFrom({ kind, where, message }: SglangError): Failure {
  return failureOf(kind === "mismatch" ? "mismatch" : "transport", where, message);
}

export function timeoutOf(
  room: number,
  elapsedUs: number,
  state: keyof typeof KVPoll,
  where: string,
): Failure {
  const message = `Request ${room} timed out after ${toSeconds(elapsedUs).toFixed(1)}s in KVPoll.${state}`;
  return failureOf("timeout", where, message);
}

export const ABORTED = failureOf("abort", "abort_request", "Aborted by AbortReq.");

/** The exception text of `failure_exception`. Early NIXL discards the reason. */
export function exceptionText(
  { config }: RankContext,
  room: number,
  failure: Failure | undefined,
  party: "KVSender" | "KVReceiver",
): string {
  if (config.backend === "nixl" && !config.behaviour.transfer.nixlReportsReasons)
    return `NIXL ${party} Exception`;
  const reason = failure?.message ?? "Failed due to an unknown reason from another rank";
  return `KVTransferError(bootstrap_room=${room}): ${reason}`;
}
