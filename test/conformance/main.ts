import { statSync } from "node:fs";
import { resolve } from "node:path";
import { replayFile, vectorFiles, VECTORS_DIRECTORY } from "./harness.js";

// npm runs scripts from the package root, and keeps the user's directory in INIT_CWD.
const directory = resolve(process.env.INIT_CWD ?? ".", process.argv[2] ?? VECTORS_DIRECTORY);
const names = statSync(directory, { throwIfNoEntry: false })?.isDirectory() ? vectorFiles(directory) : [];

if (names.length === 0) {
  console.error(`${directory} is not a directory of .json vectors. Usage: npm run conformance -- DIR`);
  process.exit(2);
}

let passed = 0;
let failed = 0;
for (const name of names) {
  const report = await replayFile(directory, name);
  const total = report.passed + report.failures.length;
  console.log(`${report.passed === total ? "ok  " : "FAIL"} ${name}: ${report.passed} of ${total} cases`);
  for (const failure of report.failures) console.log(`       ${failure}`);
  passed += report.passed;
  failed += report.failures.length;
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
