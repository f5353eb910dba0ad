import type { JSX } from "preact";
import { useErrorBoundary, useRef } from "preact/hooks";
import type { Report } from "../charts/content/model.js";
import { ReportPage } from "../charts/report.js";
import { type Payload, SANDBOX, type Subject } from "../payload.js";
import type { View } from "../view.js";
import { messageOf } from "./background.js";
import { Check } from "./check.js";
import { Lessons } from "./lessons.js";
import { Theatre } from "./theatre.js";
import { ThemeContext, useTheme } from "./theme.js";
import { type Navigation, useView } from "./use-view.js";

const TABS = { report: "Report", lessons: "Lessons", run: "Explore", check: "Check commands" } as const;

function Run({ subjects, ...navigation }: Navigation & Pick<Payload, "subjects">): JSX.Element {
  const { view, go } = navigation;
  const { title, scenario, ...opening }: Subject = view.scenario
    ? { title: "The deployment in this link", scenario: view.scenario }
    : (subjects[view.subject ?? 0] ?? SANDBOX);
  return (
    <Theatre
      title={title}
      scenario={scenario}
      opening={{ ...opening, invariant: view.invariant ?? opening.invariant }}
      {...navigation}
    >
      <h2 class="subject">{title}</h2>
      {subjects.length > 1 && (
        <select
          aria-label="What to open"
          value={view.subject ?? 0}
          onChange={({ currentTarget }) => go({ tab: "run", subject: Number(currentTarget.value) })}
        >
          {subjects.map((subject, i) => (
            <option value={i}>{subject.title}</option>
          ))}
        </select>
      )}
    </Theatre>
  );
}

export function App({ payload }: { payload: Payload }): JSX.Element {
  const { problem, ...navigation } = useView();
  const { view, go } = navigation;
  const [theme, themeButton] = useTheme();
  const [failure, recover] = useErrorBoundary((error) => console.error(error));
  const report = payload.kind === "report" ? (payload as Report) : undefined;
  const home = report ? "report" : payload.subjects.length > 0 ? "run" : "lessons";
  const named = view.tab ?? (view.lesson ? "lessons" : view.scenario ? "run" : home);
  const tab = named === "report" ? home : named;
  const lastRun = useRef<View>({ tab: "run" });
  if (tab === "run") lastRun.current = view;
  const open = (to: keyof typeof TABS): void => {
    recover();
    go(to === "run" && !failure ? lastRun.current : { tab: to });
  };
  return (
    <ThemeContext.Provider value={theme}>
      <header class="masthead">
        <b>
          <span class="prefill">p</span>
          <span class="decode">d</span>sim
        </b>
        <nav class="tabs" aria-label="Sections">
          {(Object.keys(TABS) as (keyof typeof TABS)[])
            .filter((each) => each !== "report" || report)
            .map((each) => (
              <button type="button" aria-pressed={each === tab} onClick={() => open(each)}>
                {TABS[each]}
              </button>
            ))}
        </nav>
        {themeButton}
      </header>
      <main>
        {(problem || failure) && (
          <p class="card problem" role="alert">
            {problem ?? messageOf(failure)}
          </p>
        )}
        {!failure && tab === "report" && report && (
          <ReportPage report={report} open={(subject) => go({ tab: "run", subject })} />
        )}
        {!failure && tab === "lessons" && <Lessons {...navigation} />}
        {!failure && tab === "run" && <Run subjects={payload.subjects} {...navigation} />}
        <div hidden={tab !== "check"}>
          <Check go={go} />
        </div>
      </main>
    </ThemeContext.Provider>
  );
}
