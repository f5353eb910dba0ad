import type { ComponentChildren, JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { NO_REQUEST } from "../../events/events.js";
import { capitalised } from "../../report/layout.js";
import { type Comment, commentOn } from "../commentary.js";
import { nextStep } from "../recording/moment.js";
import type { Recording } from "../recording/recording.js";
import { clock, number, useScene } from "./scene.js";
import { useKeys } from "./use-keys.js";

/** Steps a second. */
const SPEEDS = [1, 4, 20, 200, 5000];
const FRAME_MS = 33;
const BINS = 240;

const ICONS = {
  start: "M3 3h2v10H3zM13 3v10L6 8z",
  back: "M10.5 3 5 8l5.5 5 1.3-1.4L7.8 8l4-3.6z",
  play: "M4.5 2.5v11L13.5 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
  forward: "M5.5 3 11 8l-5.5 5-1.3-1.4L8.2 8l-4-3.6z",
  end: "M11 3h2v10h-2zM3 3v10l7-5z",
};

/** How many requests are in the cluster, along the scrubber. */
function loadPath({ journeys, steps }: Recording): string {
  const changes = new Array<number>(BINS + 1).fill(0);
  const binOf = (step: number): number => Math.min(BINS, Math.floor((BINS * step) / steps.length));
  journeys.forEach(({ firstStep, lastStep }) => {
    changes[binOf(firstStep)]++;
    changes[binOf(lastStep + 1)]--;
  });
  let open = 0;
  const levels = changes.slice(0, BINS).map((change) => (open += change));
  const most = Math.max(2, ...levels);
  return `M0 1${levels.map((level, i) => `V${1 - level / most}H${i + 1}`).join("")}V1z`;
}

function Scrubber(): JSX.Element {
  const { moment, seek } = useScene();
  const { recording, step, event } = moment;
  const last = recording.steps.length - 1;
  const path = useMemo(() => loadPath(recording), [recording, last]);
  return (
    <div class="scrubber">
      <div>
        <svg viewBox={`0 0 ${BINS} 1`} preserveAspectRatio="none" aria-hidden="true">
          <path d={path} />
        </svg>
        {recording.violations.map(
          ({ step, outcome }) => outcome !== "note" && <i style={{ left: `${(100 * step) / last}%` }}>✕</i>,
        )}
      </div>
      <input
        type="range"
        aria-label="Step"
        aria-valuetext={`step ${step} of ${last}, at ${clock(event.timeUs)}`}
        min={0}
        max={last}
        value={step}
        onInput={({ currentTarget }) => seek(currentTarget.valueAsNumber)}
      />
    </div>
  );
}

function FollowBox(): JSX.Element {
  const { moment, follow, change } = useScene();
  const { journeys } = moment.recording;
  return (
    <label class="follow">
      Follow
      <input
        size={4}
        placeholder="all"
        value={follow === undefined ? undefined : journeys[follow].tag}
        key={follow}
        onChange={({ currentTarget }) => {
          const journey = journeys.find(
            (each) => each?.tag === currentTarget.value.trim().toUpperCase().replace("R", "r"),
          );
          currentTarget.value = journey?.tag ?? "";
          change((view) => {
            view.follow = journey?.id ?? NO_REQUEST;
            view.step = journey
              ? Math.max(journey.firstStep, Math.min(journey.lastStep, moment.step))
              : moment.step;
          });
        }}
      />
    </label>
  );
}

export function Sentence({
  comment: { who, text, where },
  children,
}: {
  comment: Comment;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <p class="what">
      <b class={`who ${who.split(/[- ]/)[0]}`}>{who}</b> {capitalised(text)}. {where && <code>{where}</code>}{" "}
      {children}
    </p>
  );
}

interface PlayerProps {
  /** The invariant that this step breaks. */
  breach: string | undefined;
  toViolation: (() => void) | undefined;
}

export function Player({ breach, toViolation }: PlayerProps): JSX.Element {
  const { moment, follow, seek, change } = useScene();
  const { recording, step, event } = moment;
  const [playing, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(SPEEDS[0]);
  const last = recording.steps.length - 1;

  /** Returns whether it got all the way. */
  const move = (direction: 1 | -1, steps = 1): boolean => {
    let [to, left] = [step, steps];
    for (let next; left > 0 && (next = nextStep(recording, to, direction, follow)) !== undefined; left--)
      to = next;
    seek(to);
    return left === 0;
  };
  const controls: [keyof typeof ICONS, string, string, () => unknown][] = [
    [
      "start",
      "Go to the start",
      "Home",
      () => seek(recording.journeys[follow ?? NO_REQUEST]?.firstStep ?? 0),
    ],
    ["back", "Step back", "ArrowLeft", () => move(-1)],
    [playing ? "pause" : "play", playing ? "Pause" : "Play", " ", () => setPlaying(!playing)],
    ["forward", "Step forward", "ArrowRight", () => move(1)],
    ["end", "Go to the end", "End", () => seek(nextStep(recording, last + 1, -1, follow) ?? last)],
  ];
  const toggleFollow = (): void =>
    change((view) => {
      view.step = step;
      view.follow = follow === undefined ? event.request : NO_REQUEST;
    });
  const keys = new Map([
    ...controls.map(([, , key, act]) => [key, act] as const),
    ["v", toViolation],
    ["f", toggleFollow],
  ]);
  useKeys(keys);

  const latest = useRef(move);
  latest.current = move;
  useEffect(() => {
    if (!playing) return undefined;
    const everyMs = Math.max(FRAME_MS, 1000 / speed);
    const tick = (): void => setPlaying(latest.current(1, Math.round((speed * everyMs) / 1000)));
    const timer = setInterval(tick, everyMs);
    return () => clearInterval(timer);
  }, [playing, speed]);

  const comment = commentOn(moment);
  return (
    <section class="card player" aria-label="Time">
      <div class="transport">
        <div class="buttons">
          {controls.map(([icon, label, key, act]) => (
            <button
              type="button"
              class={key === " " ? "primary" : ""}
              aria-label={label}
              title={`${label} (${key.trim() || "Space"})`}
              onClick={act}
            >
              <svg viewBox="0 0 16 16" aria-hidden="true">
                <path d={ICONS[icon]} />
              </svg>
            </button>
          ))}
        </div>
        <select
          aria-label="Steps a second"
          value={speed}
          onChange={({ currentTarget }) => setSpeed(Number(currentTarget.value))}
        >
          {SPEEDS.map((each) => (
            <option value={each}>{number(each)}/s</option>
          ))}
        </select>
        <Scrubber />
        <FollowBox />
      </div>
      <div class="narration" aria-live={playing ? "off" : "polite"}>
        <div class="when">
          <time>{clock(event.timeUs)}</time>
          <span>
            {last < 1e4 && "step "}
            {number(step)} of {number(last)}
            {recording.state === "running" && "…"}
          </span>
        </div>
        <div>
          <Sentence comment={comment}>{breach && <strong class="breach">✕ breaks {breach}</strong>}</Sentence>
          <p class="why">{comment.why}</p>
        </div>
      </div>
    </section>
  );
}
