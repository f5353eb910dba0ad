const NO_COMMAND =
  "No launch command was found. pdsim reads python -m sglang.launch_server, sglang serve, dynamo.sglang, " +
  "the router and bench_serving lines, manifests, srt-slurm recipes, and scenario files in YAML or JSON.";

/** Files that are easily taken for launch input, and what to do with them instead. */
const MISTAKEN: readonly (readonly [RegExp, string])[] = [
  [
    /^ +Command:\n(?:.*\n){0,3}.*sglang/m,
    'This is "kubectl describe", which loses quoting. Give "kubectl get -o yaml".',
  ],
  [
    /\b(?:dynamo\.(?:vllm|trtllm)|vllm serve|vllm\.entrypoints)\b/,
    `${NO_COMMAND} This starts another engine than SGLang.`,
  ],
  [/Serving Benchmark Result/, 'These are benchmark results, which "pdsim calibrate" reads.'],
  [
    /Traceback \(most recent call last\)|KVTransferError/,
    `${NO_COMMAND} For the errors in a log, use "pdsim diagnose".`,
  ],
  [
    /^(?:export +)?[A-Z_]\w*=/m,
    `${NO_COMMAND} A file of variables is read only if another names it, with source, --env-file or env_file.`,
  ],
];

/** Why a text gave no launch command. */
export function whyNoCommand(text: string): string {
  return MISTAKEN.find(([pattern]) => pattern.test(text))?.[1] ?? NO_COMMAND;
}
