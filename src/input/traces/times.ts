import { InputError } from "../../kernel/errors.js";
import { US_PER_S } from "../../kernel/time.js";
import { DATE_ORDERS, type TimeUnit, type TraceWorkload } from "../../scenario/workload.js";
import { DECIMAL } from "../flag-values.js";
import { quote } from "../problems.js";
import { type Columns, plainName, unitInName } from "./columns.js";
import { DAY_US, dayIn, stampIn } from "./dates.js";
import { badCell, GROUPED, POINTED, textOf, ungrouped } from "./values.js";

/** From a cell of the time column to whole microseconds since some fixed moment. */
export type Clock = (cell: unknown) => number;

const US_PER_UNIT: Record<TimeUnit, number> = { d: DAY_US, s: US_PER_S, ms: 1000, us: 1, ns: 0.001 };
/** Unix time from 2014 to 2049, in seconds. */
const [EPOCH_FROM, EPOCH_TO] = [1.4e9, 2.5e9];
/** The same years as a spreadsheet counts days. */
const [SERIAL_FROM, SERIAL_TO] = [41_600, 54_800];

/** Settles how the times are written from `sample`, the first rows' cells. */
export function clockFor(
  sample: readonly unknown[],
  columns: Columns,
  settings: TraceWorkload,
  notes: string[],
): Clock {
  if (columns.time < 0) return () => 0;
  const column = columns.names[columns.time];
  const texts = sample.map(textOf);
  if (texts[0].includes(":")) return dateClock(texts, column, settings, notes);

  const numberIn = numberReader(sample.filter((cell) => typeof cell === "string").map(textOf), column);
  const numbers = sample.map(numberIn).filter(Number.isFinite);
  const unit = settings.time_unit ?? unitInName(column) ?? inferUnit(numbers, columns, settings, notes);
  // Large values lose digits when they are scaled, and their differences do not.
  const origin = Math.floor(numbers[0]);
  return (cell) => {
    const timeUs = Math.round((numberIn(cell) - origin) * US_PER_UNIT[unit]);
    if (Number.isSafeInteger(timeUs)) return timeUs;
    throw badCell(column, cell, "should be a number, or in every row a date with a time of day");
  };
}

function numberReader(texts: readonly string[], column: string): (cell: unknown) => number {
  const commas = texts.filter((text) => text.includes(","));
  const decimalComma = commas.some((text) => !GROUPED.test(text));
  // Were the comma a decimal one, small times would have it too.
  const marksThousands = texts.some((text) => /^[1-9]\d{0,2}$|\.|,.*,/.test(text));
  if (commas.length > 0 && !decimalComma && !marksThousands) {
    throw badCell(
      column,
      commas[0],
      "the comma could mark thousands or decimals. Save times with a decimal point only",
    );
  }
  const points = texts.filter((text) => text.includes("."));
  if (
    points.length > 0 &&
    points.every((text) => POINTED.test(text)) &&
    texts.some((text) => /^\d{3}$/.test(text))
  ) {
    throw badCell(
      column,
      points[0],
      "the point could mark thousands or decimals. Save times without thousands marks",
    );
  }
  return (cell) => {
    if (typeof cell === "number") return cell;
    const text = decimalComma ? textOf(cell).replace(",", ".") : textOf(cell);
    return DECIMAL.test(text) ? Number(text) : GROUPED.test(text) ? ungrouped(text) : NaN;
  };
}

function inferUnit(
  numbers: readonly number[],
  columns: Columns,
  settings: TraceWorkload,
  notes: string[],
): TimeUnit {
  const median = numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
  const within = (from: number, to: number): boolean => median >= from && median < to;
  const epoch = (["s", "ms", "us", "ns"] as const).find((unit) =>
    within((EPOCH_FROM * US_PER_S) / US_PER_UNIT[unit], (EPOCH_TO * US_PER_S) / US_PER_UNIT[unit]),
  );
  if (epoch) return epoch;

  const names = columns.names.map(plainName);
  const [time, input] = [names[columns.time], names[columns.input]];
  const isWhole = numbers.every(Number.isInteger);
  // BurstGPT's, Vidur's and Qwen's Bailian traces are in seconds. The last has Mooncake's names otherwise.
  if (input === "requesttokens" || time === "arrivedat" || names.includes("parentchatid")) return "s";
  if (time === "timestamp" && input === "inputlength" && (isWhole || columns.hashes >= 0)) {
    if (columns.hashes < 0)
      notes.push("Times were read as milliseconds, as in Mooncake's traces. --time-unit gives another.");
    return "ms";
  }

  const mayBeDays = !isWhole && within(SERIAL_FROM, SERIAL_TO);
  // At a given rate only the pattern counts, so any unit will do that keeps its digits.
  if (settings.request_rate !== undefined || settings.slowdown_factor === 0) {
    const spread = Math.abs(median - numbers[0]);
    if (isWhole) return spread > 1e10 ? "ns" : "us";
    return mayBeDays ? "d" : spread > 1e4 ? "ms" : "s";
  }
  if (isWhole || mayBeDays) {
    const choice = mayBeDays ? "s, or d for a spreadsheet's days" : "s, ms, us or ns";
    throw new InputError(
      `${quote(columns.names[columns.time])} does not say its unit. Give --time-unit ${choice}, or a --rate.`,
    );
  }
  notes.push("Times were read as seconds. --time-unit gives another.");
  return "s";
}

function dateClock(
  texts: readonly string[],
  column: string,
  settings: TraceWorkload,
  notes: string[],
): Clock {
  const stamps = texts.flatMap((text) => stampIn(text) ?? []);
  const dates = [...new Set(stamps.map(({ date }) => date))];
  const fitting = DATE_ORDERS.filter((order) => dates.every((date) => !Number.isNaN(dayIn(date, order))));
  let orders = settings.date_order ? [settings.date_order] : fitting.length > 0 ? fitting : [...DATE_ORDERS];
  if (stamps.every(({ hasSeconds }) => !hasSeconds)) {
    if (dates[0] === "")
      throw badCell(column, texts[0], "that could be hours or minutes. Save times as HH:MM:SS");
    notes.push(
      "The times have no seconds, so each minute's requests arrive together. A spreadsheet may have cut them.",
    );
  }

  let [lastDate, dayUs, lastUs] = [dates[0], 0, stamps[0]?.timeUs];
  /** Days since the first row's, which must not depend on an order that is still open. */
  const daysTo = (date: string): number => {
    const after = (order: (typeof orders)[number]): number => dayIn(date, order) - dayIn(dates[0], order);
    orders = orders.filter((order) => !Number.isNaN(after(order)));
    if (orders.length === 0) throw badCell(column, date, "should be a date written like the first row's");
    if (orders.every((order) => after(order) === after(orders[0]))) return after(orders[0]);
    throw badCell(column, date, "either the day or the month could come first. Give --date-order dmy or mdy");
  };
  return (cell) => {
    const stamp = stampIn(textOf(cell));
    if (!stamp)
      throw badCell(
        column,
        cell,
        "should be a time such as 2023-11-16 18:15:46.68. A spreadsheet may have cut it",
      );
    if (stamp.date !== lastDate) [lastDate, dayUs] = [stamp.date, daysTo(stamp.date) * DAY_US];
    if (stamp.date === "" && stamp.timeUs < lastUs - DAY_US / 2) {
      throw badCell(column, cell, "with no date that could be earlier or the next day. Add the dates");
    }
    lastUs = stamp.timeUs;
    return dayUs + stamp.timeUs;
  };
}
