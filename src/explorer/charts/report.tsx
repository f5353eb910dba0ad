import "./report.css";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { BarsCard, FindingList, Prose, ReleasesCard, TableCard } from "./blocks.js";
import { ChartCard } from "./chart.js";
import type { Block, Report } from "./content/model.js";
import { CurveCards } from "./curves.js";

const MARKS = { clean: "✓", broken: "✕", inconclusive: "?" };
const LONG_TITLE = 40;

interface ReportProps {
  report: Report;
  /** Opens one of its subjects in the explorer. */
  open: (subject: number) => void;
}

function BlockView({ block, open }: { block: Block } & Pick<ReportProps, "open">): JSX.Element {
  switch (block.type) {
    case "chart":
      return <ChartCard chart={block} />;
    case "curves":
      return <CurveCards curves={block} />;
    case "bars":
      return <BarsCard bars={block} />;
    case "table":
      return <TableCard table={block} />;
    case "findings":
      return <FindingList findings={block} open={open} />;
    case "releases":
      return <ReleasesCard releases={block} />;
    case "prose":
      return (
        <div class="card wide">
          <Prose paragraphs={block.paragraphs} />
        </div>
      );
    case "code":
      return (
        <div class="card wide">
          <p class="hint">{block.note}</p>
          <pre>{block.text}</pre>
        </div>
      );
  }
}

export function ReportPage({ report, open }: ReportProps): JSX.Element {
  const { command, verdict, badge = verdict, answer, tiles, basis, sections } = report;
  const [{ text }, ...rest] = answer;
  const headline = text.replace(/^[✓✗?] /, "");
  // Where the answer is several sentences, the first is the title.
  const [title, ...more] = headline.split(/(?<=\.) (?=[A-Z])/);
  useEffect(() => void (document.title = `pdsim ${command}: ${title}`), []);
  return (
    <article class="report">
      <header>
        <div>
          <p class="kicker">
            <b class={verdict}>
              {MARKS[verdict]} {badge}
            </b>
            <code>pdsim {command}</code>
          </p>
          <h1 class={title.length > LONG_TITLE ? "long" : undefined}>
            {title.replaceAll(/(?<=\d) (?=m?s\b)/g, "\u00A0")}
          </h1>
          <Prose paragraphs={[...(more.length > 0 ? [{ text: more.join(" ") }] : []), ...rest]} />
        </div>
        {basis.length > 0 && (
          <aside aria-label="What this rests on">
            <Prose paragraphs={basis} />
          </aside>
        )}
      </header>
      {tiles.length > 0 && (
        <dl class="tiles">
          {tiles.map(({ label, value, unit, note }) => (
            <div class="card">
              <dt>{label}</dt>
              <dd>
                <b>{value}</b> {unit}
                <small>{note}</small>
              </dd>
            </div>
          ))}
        </dl>
      )}
      {sections.map(({ title: heading, blocks }) => (
        <section>
          <h2>{heading}</h2>
          <div class="blocks">
            {blocks.map((block) => (
              <BlockView block={block} open={open} />
            ))}
          </div>
        </section>
      ))}
    </article>
  );
}
