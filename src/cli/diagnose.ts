import { join } from "node:path";
import type { Command } from "commander";
import type { DiagnosisVerdict } from "../diagnose/result.js";
import { jsonText } from "../report/layout.js";
import { addCommonOptions, type CommonOptions } from "./common-options.js";
import { EXIT } from "./exit.js";
import { Progress } from "./progress.js";
import { print } from "./results.js";

interface DiagnoseOptions extends CommonOptions {
  all?: boolean;
}

const EXIT_OF_DIAGNOSIS: Record<DiagnosisVerdict, number> = {
  clean: EXIT.ok,
  diagnosed: EXIT.findings,
  unexplained: EXIT.inconclusive,
};

export function register(program: Command): void {
  const command = program
    .command("diagnose")
    .description("read prefill, decode and router logs, and rank the causes of what went wrong")
    .argument("<file...>", 'logs, with or without launch commands; "-" is standard input')
    .option("--all", "give the details of every cause, and why others were ruled out");
  addCommonOptions(command).action(action);
}

async function action(files: string[], options: DiagnoseOptions): Promise<void> {
  const [{ loadOptions }, { readLogFiles }, { diagnoseLogs }, { formatDiagnosis }] = await Promise.all([
    import("./load.js"),
    import("../node/logs.js"),
    import("../diagnose/diagnose.js"),
    import("../report/diagnosis.js"),
  ]);
  const { refusedFamily } = await import("../catalog/models.js");
  const { model, ...others } = options;
  // The logs of a model that cannot be simulated are read all the same.
  const readOptions =
    model && refusedFamily(model) ? { ...(await loadOptions(others)), model } : await loadOptions(options);
  const progress = new Progress();
  const onProgress = (status: () => string): void => progress.update(status);
  const paths = new Set([...files, options.calibration ?? []].flat());
  const logs = await readLogFiles([...paths], onProgress).finally(() => progress.clear());
  const diagnosis = diagnoseLogs(logs, { ...readOptions, onProgress });
  progress.clear();
  process.exitCode = EXIT_OF_DIAGNOSIS[diagnosis.verdict];
  const json = jsonText(diagnosis);
  print(options.json ? json : formatDiagnosis(diagnosis, options.all));
  if (options.out === undefined) return;
  const { writeFileAtomic } = await import("../node/files.js");
  await writeFileAtomic(join(options.out, "diagnosis.json"), json);
}
