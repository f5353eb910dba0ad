#!/usr/bin/env node
import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { printable } from "../report/printable.js";
import { runToExit } from "./exit.js";
import * as show from "./show.js";

// Commands inherit these settings, so they come first.
const program = new Command("pdsim")
  .description(manifest.description)
  .version(manifest.version)
  .configureOutput({ outputError: (message, write) => write(printable(message)) })
  .showHelpAfterError("Add --help for the options.")
  .exitOverride();

for (const command of [show]) command.register(program);

await runToExit(() => program.parseAsync());
