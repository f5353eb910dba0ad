import type { JSX } from "preact";
import { jsonText } from "../../report/layout.js";
import { SCHEMA_VERSION } from "../../scenario/scenario.js";
import { documentOf } from "../document.js";
import type { Subject } from "../payload.js";
import { ownText } from "./background.js";
import { useScene } from "./scene.js";

function save(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** The run as it now is, changes and all, as files to attach to a bug report. */
export function Share({
  title,
  opening,
}: Pick<Subject, "title"> & { opening: Omit<Subject, "title" | "scenario"> }): JSX.Element {
  const { scenario } = useScene().moment.recording;
  const savePage = (): void => {
    const assets = { script: ownText("program"), style: ownText("style") };
    save(
      "pdsim-run.html",
      documentOf({ kind: "explorer", subjects: [{ title, scenario, ...opening }] }, assets),
    );
  };
  const saveScenario = (): void =>
    save("pdsim-scenario.json", jsonText({ schema_version: SCHEMA_VERSION, ...scenario }));
  return (
    <div class="share">
      <button type="button" title="A copy of this page that opens on this step" onClick={savePage}>
        Save as a page
      </button>
      <button type="button" title="A file for pdsim replay, run or check" onClick={saveScenario}>
        Save the scenario
      </button>
    </div>
  );
}
