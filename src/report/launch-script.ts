import { matchGpu } from "../catalog/gpus.js";
import { readScenario } from "../input/read.js";
import { type Deployment, gpusOfWorker, type ServerConfig } from "../scenario/deployment.js";
import { resolve } from "../scenario/resolve.js";
import type { Role, Scenario } from "../scenario/scenario.js";
import { type PlanOptions, searchPlan } from "../study/plan/plan.js";
import type { PlanResult } from "../study/plan/result.js";
import { gpusPerNode } from "../study/plan/shapes.js";
import { serverCommand } from "./server-command.js";

interface Address {
  role: Role;
  url: string;
  bootstrapPort: number;
}

const PORTS = { server: 30_000, bootstrap: 8998, ranks: 20_000, router: 8000 };
/** SGLang takes some ports above a server's own for its ranks, so servers on one node keep apart. */
const PORT_GAP = 1000;
const DEFAULT_HEALTH_INTERVAL_S = 60;

/** `plan`, with its answer written as launch commands that are then read back, as `check` would read them. */
export function plan(scenario: Scenario, options: PlanOptions): Promise<PlanResult> {
  return searchPlan(scenario, options, (planned) => {
    const text = launchScript(planned);
    const { gpu, defects, servers } = planned;
    // What the user gave as a file is beyond a command's words, and they give it to `check` too.
    const model = [servers[0].model, planned.model].find(
      (one) => typeof one === "object" || servers[0].model,
    );
    const read = readScenario([{ name: "plan.sh", text }], {
      model,
      gpu: typeof gpu === "object" ? gpu : undefined,
    });
    return { text, read: { ...read, defects } };
  });
}

/** Every server's command, on nodes named node1, node2 and so on, and the router's. */
export function launchScript(scenario: Scenario): string {
  const deployment = resolve(scenario);
  const { gpu } = deployment.servers[0];
  const perNode = gpusPerNode(gpu);
  const nodes: { used: number; commands: string[] }[] = [];
  const addresses: Address[] = [];
  const place = (config: ServerConfig): void => {
    const gpus = gpusOfWorker(config);
    const nnodes = Math.ceil(gpus / perNode);
    let first = nodes.findIndex(({ used }) => used + gpus <= perNode);
    if (first < 0)
      first = nodes.push(...Array.from({ length: nnodes }, () => ({ used: 0, commands: [] }))) - nnodes;
    const { used, commands } = nodes[first];
    const [port, bootstrapPort] = [
      PORTS.server + PORT_GAP * commands.length,
      PORTS.bootstrap + commands.length,
    ];
    addresses.push({ role: config.role, url: `http://node${first + 1}:${port}`, bootstrapPort });
    nodes.slice(first, first + nnodes).forEach((node, rank) => {
      const flags = {
        ...config.spec.flags,
        ...(nnodes > 1 && { nnodes, node_rank: rank, dist_init_addr: `node${first + 1}:${PORTS.ranks}` }),
        ...(used > 0 && { base_gpu_id: used }),
        host: `node${first + rank + 1}`,
        port,
        ...(config.role === "prefill" && { disaggregation_bootstrap_port: bootstrapPort }),
      };
      node.commands.push(`${serverCommand({ ...config.spec, flags })} &`);
      node.used += nnodes > 1 ? perNode : gpus;
    });
  };
  for (const config of deployment.servers) for (let i = 0; i < config.count; i++) place(config);
  const lines = [
    `# sglang: ${deployment.release.name}`,
    ...(matchGpu(gpu.name) ? [`# gpu: ${gpu.name}`] : []),
    ...nodes.flatMap(({ commands }, i) => ["", `# On node${i + 1}`, ...commands]),
    "",
    "# Anywhere that reaches them",
    routerCommand(deployment, addresses),
  ];
  return `${lines.join("\n")}\n`;
}

function routerCommand({ router }: Deployment, addresses: readonly Address[]): string {
  const { prefillPolicy, decodePolicy, healthCheckIntervalUs } = router;
  const intervalS = Math.ceil(healthCheckIntervalUs / 1e6);
  const workers =
    addresses[0].role === "colocated"
      ? ["--worker-urls", ...addresses.map(({ url }) => url)]
      : [
          "--pd-disaggregation",
          ...addresses.map(
            ({ role, url, bootstrapPort }) =>
              `--${role} ${url}${role === "prefill" ? ` ${bootstrapPort}` : ""}`,
          ),
        ];
  const policies =
    prefillPolicy === decodePolicy
      ? `--policy ${decodePolicy}`
      : `--prefill-policy ${prefillPolicy} --decode-policy ${decodePolicy}`;
  const health =
    intervalS === 0
      ? ["--disable-health-check"]
      : intervalS === DEFAULT_HEALTH_INTERVAL_S
        ? []
        : [`--health-check-interval-secs ${intervalS}`];
  return [
    "python -m sglang_router.launch_router",
    ...workers,
    policies,
    ...health,
    `--host 0.0.0.0 --port ${PORTS.router}`,
  ].join(" ");
}
