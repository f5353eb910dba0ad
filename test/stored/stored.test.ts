import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readScenario, replay } from "../../src/index.js";

// These files were saved by pdsim itself and stand for users' own. Never regenerate them.
const FOLDER = "test/stored/fixtures/v1";

test.each(readdirSync(FOLDER))("the saved finding %s opens whole and still shows its cause", (name) => {
  const text = readFileSync(`${FOLDER}/${name}`, "utf8");
  const { scenario, invariant, defects, outcome } = JSON.parse(text);
  const read = readScenario([{ name, text }]);
  expect(read).toMatchObject(scenario);
  expect(replay(read, { invariant }).finding).toMatchObject({ invariant, defects, outcome });
});
