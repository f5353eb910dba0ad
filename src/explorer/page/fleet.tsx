import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { ROLES } from "../../events/facts.js";
import { actorOf, type Moment } from "../recording/moment.js";
import type { Station } from "../recording/recording.js";
import { number, type Scene, useScene } from "./scene.js";

const MOST_TILES = 96;

/** For each role: the scheduler that the reader chose, or else the one that the step concerns, or else the last shown. */
export function useShown(
  moment: Moment | undefined,
  follow: number | undefined,
): Pick<Scene, "shown" | "pinned" | "pin"> {
  const [pinned, setPinned] = useState<Scene["pinned"]>({});
  const before = useRef<string[]>([]);
  const pin: Scene["pin"] = (role, name) => setPinned({ ...pinned, [role]: name });
  if (!moment) return { shown: [], pinned, pin };
  const { stations, event, nameOf, recording } = moment;
  const visited = recording.journeys[follow ?? event.request]?.moves.map(({ at }) => at) ?? [];
  const struck = "worker" in event ? stations.find(({ at }) => at.worker === event.worker)?.at : undefined;
  const concerned = [actorOf(event) ?? struck ?? [], visited].flat().map(nameOf);
  const byName = new Map<string | undefined, Station>(
    stations.map((station) => [nameOf(station.at), station]),
  );
  const names = [...Object.values(pinned), ...concerned, ...before.current];
  const ranked = [...names.flatMap((name) => byName.get(name) ?? []), ...stations];
  const shown = ROLES.flatMap((role) => ranked.find(({ at }) => at.side === role) ?? []);
  before.current = shown.map(({ at }) => nameOf(at));
  return { shown, pinned, pin };
}

export function FleetChooser({ fleet }: { fleet: readonly Station[] }): JSX.Element {
  const { moment, pinned, pin } = useScene();
  const { side } = fleet[0].at;
  return (
    <select
      aria-label={`Which ${side} scheduler to show`}
      value={pinned[side] ?? ""}
      onChange={({ currentTarget }) => pin(side, currentTarget.value || undefined)}
    >
      <option value="">any of {number(fleet.length)}</option>
      {fleet.map(({ at }) => (
        <option>{moment.nameOf(at)}</option>
      ))}
    </select>
  );
}

/** A tile for each scheduler of a role: its number of requests, over a bar for how full its pool is. */
export function Fleet({ fleet, station }: { fleet: readonly Station[]; station: Station }): JSX.Element {
  const { moment, pinned, pin } = useScene();
  const { nameOf, queues, step } = moment;
  const start = MOST_TILES * Math.floor(fleet.indexOf(station) / MOST_TILES);
  return (
    <div class={`fleet${fleet.length > 8 ? " many" : ""}`}>
      {fleet.slice(start, start + MOST_TILES).map((each) => {
        const { at, pools, deadStep } = each;
        const { size = 1, free = 1, released = 0 } = pools.full?.listsAt(step) ?? {};
        const used = Math.round(100 * (1 - (free + released) / size));
        const requests = Object.values(queues.get(at.id) ?? {}).reduce((sum, queue) => sum + queue.length, 0);
        const name = nameOf(at);
        return (
          <button
            type="button"
            tabIndex={-1}
            aria-pressed={each === station}
            title={`${name}: ${requests} requests, ${used}% of the pool held or cached`}
            style={{ "--used": `${used}%` }}
            onClick={() => pin(at.side, pinned[at.side] === name ? undefined : name)}
          >
            {deadStep <= step ? "✕" : requests < 1000 ? requests : `${Math.round(requests / 1000)}k`}
          </button>
        );
      })}
    </div>
  );
}
