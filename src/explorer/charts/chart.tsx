import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { useWidth } from "../page/use-width.js";
import { Figure } from "./blocks.js";
import type { Chart, Point } from "./content/model.js";
import { Legend, Marks, Tags } from "./marks.js";
import { CHARACTER_PX, type Scale, scaleOf, spaced, titleOf } from "./scales.js";
import { columnsOf, DataTable, xText, yText } from "./values.js";

const HEIGHT = 224;
const TOP = 26;
const BOTTOM = HEIGHT - 38;
const RIGHT = 14;
const STEPS: Partial<Record<string, number>> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  Home: -Infinity,
  End: Infinity,
};

function Rules({ rules = [], x, y, left, right }: Pick<Chart, "rules"> & Frame): JSX.Element {
  let [end, row] = [-Infinity, 0];
  return (
    <>
      {rules
        .toSorted((a, b) => a.at - b.at)
        .map(({ axis, at, label, isLimit }) => {
          const width = label.length * CHARACTER_PX;
          // A vertical rule's label goes to its right if there is room, and below an earlier one that is in the way.
          const start = axis === "y" ? right - width : x.at(at) + (x.at(at) + width > right ? -4 - width : 4);
          row = start < end ? row + 1 : 0;
          end = Math.max(end, start + width + 4);
          return (
            <g class={isLimit ? "rule limit" : "rule"}>
              <path
                d={axis === "x" ? `M${x.at(at)} ${TOP - 2}V${BOTTOM}` : `M${left} ${y.at(at)}H${right}`}
              />
              <text x={start} y={axis === "x" ? TOP + 9 + 13 * row : y.at(at) - 4}>
                {label}
              </text>
            </g>
          );
        })}
    </>
  );
}

interface Frame {
  x: Scale;
  y: Scale;
  left: number;
  right: number;
}

function frameOf({ x: xAxis, y: yAxis, series, mark, rules = [] }: Chart, width: number): Frame {
  const points = series.flatMap((one) => one.points);
  const ruled = (axis: string): number[] => rules.filter((rule) => rule.axis === axis).map(({ at }) => at);
  // Room above the tallest, for labels.
  const tops = points.map((point) => (point.y + (point.half ?? 0)) * (mark === "line" ? 1 : 1.1));
  const y = scaleOf(yAxis, [...points.map((point) => point.y), ...tops, ...ruled("y")], [BOTTOM, TOP], 4);
  const left = 10 + CHARACTER_PX * Math.max(...y.ticks.map(({ text }) => text.length));
  const right = width - RIGHT;
  const inset = mark === "marked-line" || mark === "dots" ? 14 : 0;
  const xs = [...points.flatMap((point) => [point.x, point.x2 ?? point.x]), ...ruled("x")];
  const own = mark === "marked-line" ? [...new Set(xs)].sort((a, b) => a - b) : undefined;
  // Dots need no origin.
  const from = mark === "dots" ? 0.9 * Math.min(...xs) : xAxis.from;
  const x = scaleOf(
    { ...xAxis, from },
    xs,
    [left + inset, right - inset],
    Math.max(2, Math.floor(width / 70)),
    own,
  );
  return { x, y, left, right };
}

/** A pointer or the arrow keys read its values out. */
export function ChartCard({ chart }: { chart: Chart }): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const width = useWidth(holder);
  const [cursor, setCursor] = useState<number>();
  const { title, note, series, mark } = chart;
  const frame = frameOf(chart, width);
  const { x, y, left, right } = frame;
  const columns = columnsOf(chart);
  const centreOf = (point: Point): number => (x.at(point.x) + x.at(point.x2 ?? point.x)) / 2;
  const column = cursor === undefined ? undefined : columns[cursor];
  const readings = column?.own.flatMap((point, i) =>
    point
      ? `${point.name ?? (series.length > 1 ? series[i].name : chart.y.label)}: ${yText(chart, point)} ${chart.y.unit ?? ""}`.trim()
      : [],
  );

  function aim({ clientX, clientY, currentTarget }: PointerEvent): void {
    const box = (currentTarget as Element).getBoundingClientRect();
    const distances = columns.map(({ point }) =>
      Math.hypot(
        centreOf(point) - clientX + box.left,
        mark === "dots" ? y.at(point.y) - clientY + box.top : 0,
      ),
    );
    setCursor(distances.indexOf(Math.min(...distances)));
  }

  function press(event: KeyboardEvent): void {
    const step = STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    setCursor(Math.max(0, Math.min(columns.length - 1, (cursor ?? -1) + step)));
  }

  return (
    <Figure title={title} note={note}>
      <div class="plot" ref={holder}>
        <svg
          width={width}
          height={HEIGHT}
          role="img"
          aria-label={`${title}. The arrow keys read its values, and a table follows.`}
          tabindex={0}
          onPointerMove={aim}
          onPointerDown={aim}
          onPointerLeave={({ pointerType }) => pointerType === "mouse" && setCursor(undefined)}
          onBlur={() => setCursor(undefined)}
          onKeyDown={press}
        >
          <text y={12}>
            {chart.y.label === title ? chart.y.unit : titleOf(chart.y)}
            {chart.y.log && ", log scale"}
          </text>
          {y.ticks.map(({ value, text }) => (
            <>
              <path class={y.at(value) === BOTTOM ? "base" : "grid"} d={`M${left} ${y.at(value)}H${right}`} />
              <text x={left - 6} y={y.at(value) + 4} text-anchor="end">
                {text}
              </text>
            </>
          ))}
          {spaced(x).map(({ value, text }) => (
            <>
              <path class="base" d={`M${x.at(value)} ${BOTTOM}v4`} />
              <text x={x.at(value)} y={BOTTOM + 16} text-anchor="middle">
                {text}
              </text>
            </>
          ))}
          <text x={right} y={HEIGHT - 4} text-anchor="end">
            {titleOf(chart.x)}
            {chart.x.log && ", log scale"}
          </text>
          {column && <path class="cursor" d={`M${centreOf(column.point)} ${TOP}V${BOTTOM}`} />}
          {series.map((one, index) => (
            <Marks mark={mark} series={one} index={index} x={x} y={y} />
          ))}
          <Rules rules={chart.rules} {...frame} />
          <Tags points={series.flatMap(({ points }) => points.filter(({ tag }) => tag))} x={x} y={y} />
        </svg>
        <div role="status">
          {column && (
            <p class={centreOf(column.point) > width / 2 ? "reading" : "reading right"}>
              <b>
                {chart.x.label} {xText(chart, column.point)} {chart.x.unit}
              </b>
              {readings?.map((text) => (
                <span>{text}</span>
              ))}
            </p>
          )}
        </div>
      </div>
      <Legend chart={chart} />
      <DataTable chart={chart} />
    </Figure>
  );
}
