export const WIDTH = 100;

/** Breaks text at spaces, and joins its own lines. The first line starts with `lead`, and the rest line up under its end. */
export function wrap(lead: string, text: string): string[] {
  const lines = [lead];
  for (const word of text.split(/[ \n]/)) {
    const line = lines[lines.length - 1];
    if (line.length === lead.length) lines[lines.length - 1] += word;
    else if (line.length + 1 + word.length <= WIDTH) lines[lines.length - 1] += ` ${word}`;
    else lines.push(" ".repeat(lead.length) + word);
  }
  return lines;
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en-US")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function duration(seconds: number): string {
  if (seconds < 1) return `${Number((seconds * 1000).toPrecision(2))} ms`;
  if (seconds < 600) return `${Number(seconds.toPrecision(seconds < 10 ? 2 : 3))} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** One shell word, whatever the text holds. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

export function bytesText(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(power === 0 ? 4 : 3))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** As every file and `--json` has it. */
export function jsonText(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
