import { type Command, Option } from "commander";
import { print } from "./results.js";

interface DefectsOptions {
  sglang?: string;
  json?: boolean;
  format: "text" | "markdown";
}

export function register(program: Command): void {
  program
    .command("defects")
    .description("list the catalogue of known SGLang defects")
    .option("--sglang <version>", "only those that this release has")
    .option("--json", "print JSON")
    .addOption(new Option("--format <format>").choices(["text", "markdown"]).default("text"))
    .action(action);
}

async function action({ sglang, json, format }: DefectsOptions): Promise<void> {
  const report = await import("../report/defects.js");
  const defects = report.defectsOf(sglang);
  if (json) print(report.formatDefectsJson(defects, sglang));
  else
    print(
      format === "markdown" ? report.formatDefectsMarkdown(defects) : report.formatDefects(defects, sglang),
    );
}
