import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { BufferFamily } from "../../events/facts.js";
import { bytesText, count } from "../../report/layout.js";
import type { Buffer } from "../../transfer/layout.js";
import type { Pair } from "../../transfer/pairing.js";
import { descriptorsOf, type Lane, type Write } from "../../transfer/write.js";
import { number } from "./scene.js";
import { useWidth } from "./use-width.js";

/** Where descriptors lie in their two buffers, in those buffers' own pages. */
interface Ribbon {
  src: [number, number];
  dst: [number, number];
}

const MOST_LANES = 2;
const MOST_RIBBONS = 48;
const [BAR, GAP, TEXT] = [16, 26, 15];
const PARTS: Record<BufferFamily["part"], string> = {
  k: "K",
  v: "V",
  latent: "Latent KV",
  indexer: "Indexer",
  conv: "Convolution state",
  ssm: "Recurrent state",
  metadata: "Metadata",
};

const pagesIn = ({ length, itemLen }: Buffer): number => length / itemLen;

function overruns({ src, dst }: Ribbon, pair: Pair): boolean {
  return src[1] > pagesIn(pair.src) || dst[1] > pagesIn(pair.dst);
}

function isAstray({ slice, dstItemLen, pairs }: Lane): boolean {
  return !slice && dstItemLen !== pairs[0].dst.itemLen;
}

/** One ribbon a block, for the lane's first layer. Where heads are sliced, a block has a descriptor for each token. */
function ribbonsOf(lane: Lane, blocks: Write["blocks"]): Ribbon[] {
  const [pair] = lane.pairs;
  const ribbons: Ribbon[] = [];
  for (const { srcAddress, dstAddress, length, block } of descriptorsOf({
    lanes: [{ ...lane, pairs: [pair] }],
    blocks,
  })) {
    const ribbon = (ribbons[block / 3] ??= { src: [Infinity, 0], dst: [Infinity, 0] });
    for (const [end, address] of [
      ["src", srcAddress],
      ["dst", dstAddress],
    ] as const) {
      const start = (address - pair[end].address) / pair[end].itemLen;
      ribbon[end] = [Math.min(ribbon[end][0], start), start + length / pair[end].itemLen];
    }
  }
  return [
    ...ribbons.slice(0, MOST_RIBBONS),
    ...ribbons
      .slice(MOST_RIBBONS)
      .filter((ribbon) => overruns(ribbon, pair))
      .slice(0, MOST_RIBBONS),
  ];
}

interface BarProps {
  buffer: Buffer;
  end: "src" | "dst";
  ribbons: readonly Ribbon[];
  blocks: Write["blocks"];
  y: number;
  x: (page: number) => number;
  extent: number;
  /** The descriptors are not where the pages are. */
  strays: boolean;
}

function Bar({ buffer, end, ribbons, blocks, y, x, extent, strays }: BarProps): JSX.Element {
  const pages = pagesIn(buffer);
  const side = end === "src" ? "prefill" : "decode";
  const width = x(Math.min(pages, extent));
  const box = (from: number, to: number, name: string): JSX.Element => (
    <rect class={name} x={x(from)} y={y} width={Math.max(2, x(to) - x(from))} height={BAR} />
  );
  const ticks = x(1) >= 7 ? Array.from({ length: Math.ceil(Math.min(pages, extent)) }, (_, i) => i) : [];
  const textY = end === "src" ? y - 4 : y + BAR + 11;
  const noun = buffer.family.rowsPerItem > 1 || buffer.family.pool === "full" ? "page" : "slot";
  return (
    <g class={side}>
      <rect class="region" y={y} width={width} height={BAR} rx={2} />
      {ribbons.map(({ [end]: [from, to] }) => [
        from < pages && box(from, Math.min(to, pages), "descriptor"),
        to > pages && box(Math.max(from, pages), to, "overrun"),
      ])}
      {strays &&
        blocks
          .slice(0, 3 * MOST_RIBBONS)
          .map(
            (page, i) =>
              i % 3 === Number(end === "dst") && box(page, page + blocks[i - (i % 3) + 2], "meant"),
          )}
      <path class="ticks" d={ticks.map((page) => `M${x(page)} ${y}v${BAR}`).join("")} />
      {x(1) >= 17 &&
        ticks.map((page) => (
          <text class="page" x={x(page + 0.5)} y={y + 11.5}>
            {page}
          </text>
        ))}
      <text y={textY}>
        <tspan class="side">{side}</tspan> 0x{buffer.address.toString(16)}
      </text>
      <text x={Math.max(width, x(extent) * 0.9)} y={textY} text-anchor="end">
        {pages > extent ? `${noun}s 0–${number(Math.ceil(extent) - 1)} of ` : `ends with ${noun} `}
        {number(pages - 1)}
      </text>
    </g>
  );
}

/** A write's descriptors, drawn against the regions that the two sides registered. */
export function Regions({ write: { lanes, blocks } }: { write: Write }): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const width = useWidth(frame);
  const drawn = lanes.slice(0, MOST_LANES).map((lane) => ({ lane, ribbons: ribbonsOf(lane, blocks) }));
  const furthest = Math.max(
    1,
    ...drawn.flatMap(({ ribbons }) => ribbons.flatMap(({ src, dst }) => [src[1], dst[1]])),
  );
  const largest = Math.max(
    1,
    ...drawn.flatMap(({ lane }) => [pagesIn(lane.pairs[0].src), pagesIn(lane.pairs[0].dst)]),
  );
  // One scale for every lane, so that a lane that strays from the others shows.
  const extent =
    furthest > largest
      ? furthest
      : Math.min(largest, Math.max(24, 2 ** Math.ceil(Math.log2(furthest * 1.1))));
  const x = (page: number): number => (page / extent) * (width - 1);
  const [top, bottom] = [TEXT + BAR, TEXT + BAR + GAP];
  return (
    <div ref={frame} class="regions">
      {drawn.map(({ lane, ribbons }) => {
        const [{ src, dst }] = lane.pairs;
        const title = `${src.family.pool === "swa" ? "Sliding-window " : ""}${PARTS[src.family.part]}`;
        const strays = isAstray(lane);
        const overrun = ribbons.find((ribbon) => overruns(ribbon, lane.pairs[0]));
        return (
          <figure>
            <figcaption>
              <b>{title}</b> 1 of {count(lane.pairs.length, "buffer")} · items of {bytesText(dst.itemLen)}
              {strays && <strong class="bad"> ✕ addressed as {bytesText(lane.dstItemLen)}</strong>}
              {lane.slice && ` · ${bytesText(lane.slice.bytes)} of each row`}
            </figcaption>
            <svg
              width={width}
              height={bottom + BAR + TEXT}
              role="img"
              aria-label={`${count(ribbons.length, "run")} of ${title}`}
            >
              {ribbons.map(({ src: [a, b], dst: [c, d] }) => {
                const middle = (top + bottom) / 2;
                const [right, foot] = [Math.max(x(b), x(a) + 2), Math.max(x(d), x(c) + 2)];
                return (
                  <path
                    class="ribbon"
                    d={`M${x(a)} ${top}C${x(a)} ${middle} ${x(c)} ${middle} ${x(c)} ${bottom}H${foot}C${foot} ${middle} ${right} ${middle} ${right} ${top}z`}
                  />
                );
              })}
              <Bar buffer={src} end="src" y={TEXT} {...{ ribbons, blocks, x, extent, strays }} />
              <Bar buffer={dst} end="dst" y={bottom} {...{ ribbons, blocks, x, extent, strays }} />
              {overrun && (
                <text
                  class="alarm"
                  x={Math.max(x(overrun.dst[0]), width * 0.6) - 8}
                  y={top + GAP / 2 + 4}
                  text-anchor="end"
                >
                  ✕ past the end of the region
                </text>
              )}
            </svg>
          </figure>
        );
      })}
      {drawn.some(({ lane }) => isAstray(lane)) && (
        <p class="hint">Dashes mark where the request's pages really are.</p>
      )}
      {lanes.length > MOST_LANES && (
        <p class="hint">{count(lanes.length - MOST_LANES, "more kind")} of buffer go the same way.</p>
      )}
    </div>
  );
}
