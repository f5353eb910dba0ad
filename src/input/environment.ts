import { isServerVariable } from "../catalog/env.js";
import { isSecretName } from "./secrets.js";

/** Whether a server's variable belongs in a scenario: SGLang or a transport reads it, and it is no credential. */
export function isKeptVariable(name: string): boolean {
  const isRead = isServerVariable(name) || /^(?:MOONCAKE|NIXL|UCX|ASCEND_MF)_/.test(name);
  return isRead && !isSecretVariable(name);
}

export function isSecretVariable(name: string): boolean {
  return isSecretName(name) || /(?<!_PER)_(?:KEY|TOKEN|AUTH)$/.test(name);
}
