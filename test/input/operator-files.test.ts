import { expect, test } from "vitest";
import { type ReadOptions, readLeniently } from "../../src/input/read.js";
import { toScenario } from "../../src/input/reading.js";
import { DECODE, flagsOf, lines, PREFILL, problemsOf, read } from "./support.js";

const reading = (files: Record<string, string>, options?: ReadOptions) =>
  readLeniently(
    Object.entries(files).map(([name, text]) => ({ name, text })),
    options,
  );
const workers = (text: string, name?: string) =>
  read(text, {}, name).servers.reduce((sum, { count = 1 }) => sum + count, 0);

test("a role's replicas are multiplied by its group's, and no others are", () => {
  const pod = `{ containers: [{ command: [sh, -c, "${DECODE}"] }] }`;
  const spec = (inner: string) => lines("apiVersion: x/v1", "spec:", "  replicas: 3", `  ${inner}`);
  expect(workers(spec(`roles: [{ replicas: 2, template: ${pod} }]`), "a.yaml")).toBe(6);
  expect(workers(spec(`decode: { replicas: 2, template: ${pod} }`), "a.yaml")).toBe(2);
});

const COMPOSE = lines(
  "x-base: &base",
  `  command: ${DECODE} --tp \${TP:-2}`,
  "  image: lmsysorg/sglang:${TAG:-v0.5.12}",
  "services:",
  "  decode:",
  "    <<: *base",
  "    scale: 3",
  "    env_file: [tuning.env]",
  "    environment:",
  "      SGLANG_DISAGGREGATION_WAITING_TIMEOUT: ${WAIT:-40}",
);

test("Compose's templates start nothing, and its defaults and scale apply", () => {
  expect(read(COMPOSE, {}, "compose.yml")).toMatchObject({
    sglang: "0.5.12",
    servers: [{ count: 3, flags: { tp_size: 2 }, env: { SGLANG_DISAGGREGATION_WAITING_TIMEOUT: "40" } }],
  });
});

test("Compose takes .env for its own text, and env_file for the container", () => {
  const files = {
    "compose.yml": COMPOSE,
    "deploy/.env": "TP=4 # wide\nTAG='v0.5.11'\nSGLANG_DISAGGREGATION_BOOTSTRAP_TIMEOUT=9",
    "tuning.env": "SGLANG_DISAGGREGATION_QUEUE_SIZE=8",
  };
  const { sglang, servers } = toScenario(reading(files, { set: { WAIT: "50" } }));
  expect([sglang, servers[0].flags?.tp_size]).toEqual(["0.5.11", 4]);
  expect(servers[0].env).toEqual({
    SGLANG_DISAGGREGATION_QUEUE_SIZE: "8",
    SGLANG_DISAGGREGATION_WAITING_TIMEOUT: "50",
  });
});

test.each([
  `docker run -e MC_SLICE_SIZE=2 --env-file ./prod.env image ${DECODE}`,
  `#!/bin/sh\nset -a; . ./prod.env; set +a\nMC_OTHER=1\nMC_SLICE_SIZE=2 ${DECODE}`,
])("a file of variables reaches the server: %s", (script) => {
  const env = "MC_SLICE_SIZE=1\nSGLANG_DISAGGREGATION_QUEUE_SIZE=8";
  expect(toScenario(reading({ "a.sh": script, "prod.env": env })).servers[0].env).toEqual({
    MC_SLICE_SIZE: "2",
    SGLANG_DISAGGREGATION_QUEUE_SIZE: "8",
  });
});

test.each(["", "\nIMAGE=lmsysorg/sglang:v0.5.12"])(
  "variables that no script takes in are not lost silently",
  (more) => {
    const { problems } = reading({
      "vars.sh": `export SGLANG_DISAGGREGATION_QUEUE_SIZE=8${more}`,
      "a.sh": DECODE,
    });
    expect(problems.map(({ message }) => message).join()).toMatch(/source/);
  },
);

test.each([
  [`srun -N3 ${DECODE}`, 3],
  [`srun --nodes 2 --ntasks-per-node=2 bash -c "${DECODE}"`, 4],
  [`srun -N 4 --ntasks=2 ${DECODE}`, 2],
  [`srun -N2 ${DECODE} --tp 16 --nnodes 2 --node-rank $SLURM_PROCID`, 1],
  [`srun --overlap -w a nice -n 5 ${DECODE}`, 1],
])("%s starts %i", (text, count) => {
  expect(workers(text)).toBe(count);
});

test("a one-line JSON list of Kubernetes objects is a manifest", () => {
  const items = [{ spec: { replicas: 2, containers: [{ command: DECODE.split(" ") }] } }];
  expect(workers(JSON.stringify({ apiVersion: "v1", items }), "pods.json")).toBe(2);
});

test("the answer of /server_info gives a server, its pool and its release", () => {
  const info = {
    model_path: "Qwen/Qwen3-32B",
    tp_size: 4,
    page_size: 64,
    disaggregation_mode: "decode",
    enable_hierarchical_cache: false,
    api_key: "s3cr3t",
    max_total_num_tokens: 640_000,
    internal_states: [{}],
    version: "0.5.12",
  };
  const scenario = read(JSON.stringify(info, null, 1), {}, "info.json");
  expect(scenario).toMatchObject({ sglang: "0.5.12", servers: [{ role: "decode", flags: { tp_size: 4 } }] });
  expect(scenario.assumptions?.join()).toContain("640000 tokens");
  expect(JSON.stringify(scenario)).not.toMatch(/s3cr3t|hierarchical/);
  const quoted = JSON.stringify({ ...info, max_total_num_tokens: "640000" });
  expect(read(lines("```json", quoted, "```"), {}, "info.json")).toEqual(scenario);
  expect(() => read(quoted.slice(0, -20), {}, "info.json")).toThrow("/server_info is not valid JSON");
});

test.each(["((venv-1.2) ) [ann@n1 ~]$", "(a) (b) root@n1:/w#", "bash-5.1#", "ann@mac w %"])(
  "the prompt %s is dropped",
  (prompt) => {
    expect(flagsOf(`${prompt} ${DECODE} --tp 2`)).toEqual({ tp_size: 2 });
  },
);

test.each(["seq -s ' ' 1 3", "seq 3 | xargs", String.raw`seq 1 3 | tr '\n' ' '`, "seq 3 | paste -sd ' '"])(
  "$(%s) is worked out",
  (command) => {
    expect(flagsOf(`${DECODE} --cuda-graph-bs $(${command})`)).toEqual(
      flagsOf(`${DECODE} --cuda-graph-bs 1 2 3`),
    );
  },
);

test("constants of a Makefile or a Python script are read, unless they are set again", () => {
  expect(flagsOf(lines("TP ?= 4", "decode:", `\t${DECODE} --tp $(TP)`))).toEqual({ tp_size: 4 });
  const call = `run([${DECODE.split(" ")
    .map((word) => `"${word}"`)
    .join(", ")}, "--tp", str(tp)])`;
  expect(flagsOf(lines("tp = 4", call))).toEqual({ tp_size: 4 });
  expect(problemsOf(lines("tp = 4", "if wide:", "    tp *= 2", call))).toContain("--set tp=");
});

test.each([
  ["docker run example/sglang-nixl:v0.5.11-ucx-1.19.0", "0.5.11"],
  ["srun --container-image=/i/lmsysorg+sglang+v0.5.12-cu129.sqsh", "0.5.12"],
  ["docker run example/sglang-runtime:0.5.1", undefined],
  ["docker run example/sglang-router:v0.4.1", undefined],
])("%s names the release %s", (wrapper, sglang) => {
  expect(read(`${wrapper} ${DECODE}`).sglang).toBe(sglang);
});

test.each([
  [`HIP_VISIBLE_DEVICES=0 ${DECODE}`, "mi300x"],
  [`docker run lmsysorg/sglang:v0.5.12-rocm720-mi35x ${DECODE}`, "mi355x"],
  [`nvidia-smi || export HIP_VISIBLE_DEVICES=0\n${DECODE} --tp 2`, undefined],
  [`#SBATCH --partition=h200\n${DECODE}`, "h200"],
  [`#SBATCH --partition=batch\n${DECODE} --tp 2`, undefined],
])("%s runs on %s", (text, gpu) => {
  expect(read(text).gpu).toBe(gpu);
});

test.each([
  [
    "    Image: lmsysorg/sglang:v0.5.12\n    Command:\n      python3\n      -m\n      sglang.launch_server",
    /kubectl get/,
  ],
  ["==== Serving Benchmark Result ====", /pdsim calibrate/],
  ["Traceback (most recent call last):", /pdsim diagnose/],
  ["python -m dynamo.frontend &\npython -m dynamo.vllm --model x", /another engine/],
])("%j is refused with advice", (text, advice) => {
  expect(problemsOf(text)).toMatch(advice);
});

test("a password under a short name is dropped", () => {
  const text = `MC_STORE_PASS=s3cr3t MOONCAKE_DB_PWD=s3cr3t MC_ETCD_AUTH=s3cr3t ${PREFILL}`;
  expect(JSON.stringify(read(text))).not.toContain("s3cr3t");
});
