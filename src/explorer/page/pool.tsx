import type { JSX } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import type { PoolName } from "../../kernel/pages.js";
import { TREE } from "../../memory/pool-watcher.js";
import { count } from "../../report/layout.js";
import { nameOfJourney } from "../commentary.js";
import { queueOf } from "../recording/journeys.js";
import {
  Content,
  contentOf,
  holderOf,
  MOST_CELLS,
  NOBODY,
  type PoolHistory,
} from "../recording/pool-history.js";
import type { Station } from "../recording/recording.js";
import { type Cell, gridFor, type Look, paint } from "./paint.js";
import { colourOf, number, type Scene, useScene } from "./scene.js";
import { ThemeContext } from "./theme.js";
import { useWidth } from "./use-width.js";

const TITLES: Partial<Record<PoolName, string>> = {
  full: "KV pool",
  swa: "Sliding-window pool",
  request: "Request slots",
};

export const LOOKS: Record<Look, string> = {
  free: "free",
  reserved: "reserved, still empty",
  filled: "holds KV",
  cached: "in the prefix cache",
  stranded: "held after its answer",
};

const FEWEST_CELLS = 128;
const SLOTS_DRAWN = 24;

function cellOf(value: number, station: Station, paged: boolean, { moment, follow }: Scene): Cell {
  const holder = holderOf(value);
  const crossed = contentOf(value) === Content.foreign;
  if (holder === NOBODY) return { look: "free", token: "--cell", label: "", crossed };
  const journey = moment.recording.journeys[holder];
  const queue = journey && queueOf(journey, station.at, moment.step);
  const gone = station.facts.radixCache || holder === TREE ? "cached" : "stranded";
  const held = !paged || contentOf(value) !== Content.empty ? "filled" : "reserved";
  return {
    look: queue === "draining" ? "stranded" : queue ? held : gone,
    token: colourOf(journey),
    label: journey?.tag ?? "",
    faded: follow !== undefined && follow !== holder && !crossed,
    crossed,
  };
}

/** The first cell to draw, and how many: of pages, as far as any are ever used; of many slots, those around the busy ones. */
function extentOf(history: PoolHistory, step: number): [number, number] {
  const { size, reach, stride, paged, first } = history;
  if (paged) {
    const [whole, touched] = [Math.ceil(size / stride), Math.max(FEWEST_CELLS, Math.ceil(reach / stride))];
    return [0, whole <= Math.min(2 * touched, MOST_CELLS) ? whole : Math.min(whole, touched)];
  }
  if (size <= FEWEST_CELLS) return [0, size];
  const held = history.cellsAt(step).findLastIndex((value) => holderOf(value) !== NOBODY);
  const busy = held >= 0 ? held : (history.listsAt(step).freeRuns[0] ?? first) - first;
  return [Math.min(size - SLOTS_DRAWN, busy - (busy % SLOTS_DRAWN)), SLOTS_DRAWN];
}

function cellsOf(
  station: Station,
  history: PoolHistory,
  scene: Scene,
  [start, length]: [number, number],
): Cell[] {
  const { paged, first } = history;
  const values = history.cellsAt(scene.moment.step);
  const known = new Map<number, Cell>();
  const { mambaSlots, mambaMapRows } = station.config;
  return Array.from({ length }, (_, i) => {
    const value = values[start + i] ?? 0;
    const cell = known.get(value) ?? cellOf(value, station, paged, scene);
    known.set(value, cell);
    const slot = first + start + i;
    return paged ? cell : { ...cell, label: `${slot}`, crossed: mambaSlots > 0 && slot >= mambaMapRows };
  });
}

function List({
  name,
  length,
  runs,
}: {
  name: string;
  length: number;
  runs: readonly number[];
}): JSX.Element {
  const pairs = runs.flatMap((first, i) => (i % 2 === 0 ? { first, count: runs[i + 1] } : []));
  return (
    <div class="list">
      <span class="name">{name}</span>
      <b>{number(length)}</b>
      <span class="runs">
        {pairs.map(({ first, count }) => (
          <span>{count === 1 ? first : `${first}–${first + count - 1}`}</span>
        ))}
        {pairs.reduce((sum, { count }) => sum + count, 0) < length && "…"}
      </span>
    </div>
  );
}

export function Pool({
  station,
  history,
  height,
}: {
  station: Station;
  history: PoolHistory;
  height: number;
}): JSX.Element {
  const scene = useScene();
  useContext(ThemeContext);
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = useWidth(frame);
  const { pool, paged, stride, first, size } = history;
  const [start, length] = extentOf(history, scene.moment.step);
  const cells = cellsOf(station, history, scene, [start, length]);
  const grid = gridFor(cells.length, width, height);
  useLayoutEffect(() => paint(canvas.current as HTMLCanvasElement, cells, grid));

  const lists = history.listsAt(scene.moment.step);
  const noun = paged ? "page" : "slot";
  const notes = [
    paged ? `${count(size, noun)} of ${count(station.facts.pageSize, "token")}` : number(size),
    length * stride < size && `${paged ? "first " : ""}${number(length * stride)} drawn`,
    stride > 1 && `1 in ${number(stride)}`,
  ];
  const describe = ({ offsetX, offsetY, currentTarget }: MouseEvent): void => {
    const i = Math.floor(offsetY / grid.pitch) * grid.columns + Math.floor(offsetX / grid.pitch);
    const holder =
      scene.moment.recording.journeys[holderOf(history.cellsAt(scene.moment.step)[start + i] ?? 0)];
    const state = [holder && nameOfJourney(holder), paged || !holder ? LOOKS[cells[i]?.look] : ""];
    (currentTarget as HTMLElement).title = cells[i]
      ? `${noun} ${first + (start + i) * stride}: ${state.filter(Boolean).join(", ")}`
      : "";
  };
  return (
    <div class="pool">
      <h4
        title={
          stride > 1
            ? `Each cell stands for ${number(stride)} pages, and shows the first of them.`
            : undefined
        }
      >
        {TITLES[pool]} <span>{notes.filter(Boolean).join(" · ")}</span>
      </h4>
      <div ref={frame}>
        <canvas
          ref={canvas}
          role="img"
          aria-label={`${TITLES[pool]}: ${number(size - lists.free - lists.released)} of ${count(size, noun)} held`}
          onMouseMove={describe}
        />
      </div>
      <List name="free list" length={lists.free} runs={lists.freeRuns} />
      {paged && station.at.side !== "colocated" && (
        <List name="release list" length={lists.released} runs={lists.releasedRuns} />
      )}
    </div>
  );
}
