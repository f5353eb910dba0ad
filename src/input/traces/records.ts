import { CsvError, parse } from "csv-parse/sync";
import { isRecord } from "../../catalog/hf-fields.js";
import { InputError } from "../../kernel/errors.js";
import type { TraceFormat } from "../../scenario/workload.js";
import { type Columns, findColumns, headerScore, plainName } from "./columns.js";

/** One way to write a table down. */
export interface Syntax {
  readonly columns: Columns;
  /** How many lines come before the first row. */
  readonly skip: number;
  /** How much of the text is whole rows. */
  wholeLength(text: string): number;
  /** Calls `onRow` for each row that holds anything. `at.line` is the text's first line, and follows the rows. */
  read(text: string, at: { line: number }, onRow: (cell: (column: number) => unknown) => void): void;
}

/** The header is looked for in this many lines. */
export const HEAD_LINES = 50;
const DELIMITERS = [",", ";", "\t", "|", " "];
/** Or a Markdown fence. A spreadsheet's #N/A or #DIV/0! is a value that is missing. */
const COMMENT = /^\s*(?:#(?![A-Z#])|\/\/|```)/;
const MAX_HEADER_CHARS = 16_384;

/** Sets `at.line` to the header's. */
export function syntaxOf(head: readonly string[], format: TraceFormat, at: { line: number }): Syntax {
  const firstObject = head.findIndex((line) => /^\s*\{/.test(line));
  let best = { score: 0, skip: 0, delimiter: ",", names: [] as string[] };
  for (const [i, line] of head.slice(0, firstObject < 0 ? undefined : firstObject).entries()) {
    if (/^\s*\[\s*(?:\{|$)/.test(line) && best.score === 0) {
      at.line = i + 1;
      throw new InputError("This is one JSON list. A trace has an object a line, which jq -c '.[]' writes.");
    }
    for (const delimiter of DELIMITERS) {
      const names = namesIn(line, delimiter);
      const score = headerScore(names, format);
      const isBetter =
        score > best.score || (best.score === 0 && names.length > best.names.length && delimiter !== " ");
      if (isBetter && names.length > 1) best = { score, skip: i + 1, delimiter, names };
    }
  }
  if (firstObject >= 0 && best.score < 3) {
    at.line = firstObject + 1;
    return jsonLines(head.slice(firstObject), firstObject, format);
  }
  at.line = Math.max(best.skip, 1);
  if (best.names.length === 0)
    throw new InputError("This is not a trace: there is no CSV header or JSON object here.");
  const columns = findColumns(best.names, format);
  // Columns that are given by number need no header.
  const isRow = /^\d/.test(best.names[columns.input]) && /^\d/.test(best.names[columns.output]);
  const names = isRow ? best.names.map((_, i) => `column ${i + 1}`) : best.names;
  return delimited(best.delimiter, { ...columns, names }, best.skip - Number(isRow));
}

function cellsIn(text: string, delimiter: string): string[][] {
  // Trimming is slow, and is needed here only to find a quote behind a space.
  const trim = text.includes('"') && delimiter !== " " && delimiter !== "\t";
  return parse(text, { delimiter, record_delimiter: "\n", relax_column_count: true, trim });
}

function namesIn(line: string, delimiter: string): string[] {
  if (line.length > MAX_HEADER_CHARS) return [];
  try {
    return (cellsIn(line, delimiter)[0] ?? []).map((name) => name.trim());
  } catch (error) {
    if (error instanceof CsvError) return [];
    throw error;
  }
}

function occurrences(text: string, character: string): number {
  let count = 0;
  for (let i = text.indexOf(character); i >= 0; i = text.indexOf(character, i + 1)) count++;
  return count;
}

function delimited(delimiter: string, columns: Columns, skip: number): Syntax {
  const { names, input } = columns;
  const isBlank = (cell: string): boolean => cell.trim() === "";
  const inputName = plainName(names[input]);
  /** Blank rows, comments, and the header again where files were joined. */
  const isFiller = (cells: string[]): boolean =>
    !/^\d/.test(cells[input] ?? "") && (cells.every(isBlank) || plainName(cells[input] ?? "") === inputName);
  return {
    columns,
    skip,
    wholeLength(text) {
      // A line break after an odd number of quotes is inside a cell.
      let end = text.lastIndexOf("\n") + 1;
      for (let quotes = occurrences(text.slice(0, end), '"'); quotes % 2 === 1;) {
        const before = text.lastIndexOf("\n", text.lastIndexOf('"', end - 1)) + 1;
        quotes -= occurrences(text.slice(before, end), '"');
        end = before;
      }
      return end;
    },
    read(text, at, onRow) {
      let cells: string[] = [];
      const cell = (column: number): unknown => cells[column];
      const hasQuotes = text.includes('"');
      for (cells of rowsIn(text, delimiter, at)) {
        if (!isFiller(cells) && !COMMENT.test(cells[0])) {
          if (cells.length > names.length && !cells.slice(names.length).every(isBlank)) {
            throw new InputError(
              `This row has ${cells.length} cells, and the header ${names.length}. Quote a cell that holds "${delimiter}".`,
            );
          }
          onRow(cell);
        }
        at.line += 1 + (hasQuotes ? occurrences(cells.join(""), "\n") : 0);
      }
    },
  };
}

function rowsIn(text: string, delimiter: string, at: { line: number }): string[][] {
  try {
    return cellsIn(text, delimiter);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // An open quote is noticed only at the end.
    const isOpen = error.code === "CSV_QUOTE_NOT_CLOSED";
    at.line += isOpen ? occurrences(text.slice(0, text.lastIndexOf('"')), "\n") : Number(error.lines) - 1;
    throw new InputError(
      `A quote is ${isOpen ? "never closed" : "out of place"}. Inside a quoted cell, write it twice.`,
    );
  }
}

function objectIn(line: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isRecord(value) ? value : undefined;
  } catch {
    // Python writes these where JSON has no number.
    const nulled = line.replace(/(?<=[:,[] ?)(?:NaN|-?Infinity)\b/g, "null");
    return nulled === line ? undefined : objectIn(nulled);
  }
}

const NOT_AN_OBJECT = "This line is not a whole JSON object. A trace has one a line, as jq -c writes them.";

function jsonLines(head: readonly string[], skip: number, format: TraceFormat): Syntax {
  if (!objectIn(head[0])) throw new InputError(NOT_AN_OBJECT);
  // One level of nesting reaches the likes of usage.prompt_tokens.
  const byName = new Map<string, [string, string?]>();
  for (const [key, value] of head.flatMap((line) => Object.entries(objectIn(line) ?? {}))) {
    if (isRecord(value)) for (const inner of Object.keys(value)) byName.set(`${key}.${inner}`, [key, inner]);
    else byName.set(key, [key]);
  }
  const columns = findColumns([...byName.keys()], format);
  const paths = [...byName.values()];
  return {
    columns,
    skip,
    wholeLength: (text) => text.lastIndexOf("\n") + 1,
    read(text, at, onRow) {
      let record: Record<string, unknown> | undefined;
      const cell = (column: number): unknown => {
        // The first rows may have had no hashes, so that there is no column for them.
        if (column < 0) return format.columns?.hashes ? undefined : record?.hash_ids;
        const [key, inner] = paths[column];
        const value = record?.[key];
        return inner === undefined ? value : isRecord(value) ? value[inner] : undefined;
      };
      for (const line of text.split("\n").slice(0, -1)) {
        if (line.trim() !== "" && !COMMENT.test(line)) {
          record = objectIn(line.trim());
          if (!record) throw new InputError(NOT_AN_OBJECT);
          onRow(cell);
        }
        at.line++;
      }
    },
  };
}
