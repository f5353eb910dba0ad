#!/usr/bin/env node
import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { printable } from "../report/printable.js";
import * as check from "./check.js";
import * as defects from "./defects.js";
import { runToExit } from "./exit.js";
import * as hunt from "./hunt.js";
import * as replay from "./replay.js";
import * as run from "./run.js";
import * as show from "./show.js";

// Commands inherit these settings, so they come first.
const program = new Command("pdsim")
  .description(manifest.description)
  .version(manifest.version)
  .configureOutput({ outputError: (message, write) => write(printable(message)) })
  .showHelpAfterError("Add --help for the options.")
  .exitOverride();

for (const command of [check, run, hunt, replay, show, defects]) command.register(program);

await runToExit(() => program.parseAsync());
