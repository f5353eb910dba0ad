import { describe, expect, test } from "vitest";
import { DECODE, flagsOf, lines, PREFILL, problemsOf, read } from "./support.js";

const CLEAN = `${PREFILL} \\\n  --tp 2 \\\n  --kv-cache-dtype "fp8_e4m3"\n`;
const BARE = CLEAN.replaceAll(" \\", "");
const ONE_LINE = BARE.replaceAll("\n ", "").trim();

describe("reads as the clean command", () => {
  test.each([
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["a byte-order mark", `\uFEFF${CLEAN}`],
    ["non-breaking spaces", CLEAN.replaceAll(" ", "\u00A0")],
    ["smart quotes", CLEAN.replace(/"(.*)"/, "“$1”")],
    ["long dashes", CLEAN.replaceAll("--", "—").replace(" -m", " –m")],
    ["spaces after a backslash", CLEAN.replaceAll("\\", "\\  ")],
    ["no backslashes", BARE],
    ["double spacing", CLEAN.replaceAll("\n", "\n\n")],
    ["backslashes on one line", CLEAN.replaceAll("\n", " ")],
    ["comments between flags", CLEAN.replace("--tp 2 \\", "--tp 2 \\ # it's two\n  # --dp 2 \\")],
    ["a prompt", `(venv) me@gpu-1:~/work$ ${CLEAN.replaceAll("\n ", "\n>")}`],
    ["colour codes", `\u001B[32m$\u001B[0m ${CLEAN}`],
    ["a block quotation", CLEAN.replace(/^/gm, "> ")],
    ["a code fence", `It doesn't work (at all).\n\`\`\`bash\n${CLEAN}\`\`\`\nif you can, it'd help.`],
    ["a sentence", `We've tried \`${ONE_LINE}\`, and (sadly) it hangs.`],
    ["a label", `1. P node： ${BARE}`],
    ["backticks over several lines", `\`${BARE.trim()}\``],
    ["a table before it", `| a | b |\n|---|---|\n| 1 | 2 |\n${CLEAN}`],
    ["a mention before it", `I use python -m sglang.launch_server as usual.\n${CLEAN}`],
    ["a traceback after it", `${CLEAN}  File "/x/sglang/launch_server.py", line 7, in <module>`],
  ])("%s", (_, text) => {
    expect(read(text).servers).toHaveLength(1);
    expect(flagsOf(text)).toEqual({ tp_size: 2, kv_cache_dtype: "fp8_e4m3" });
  });
});

test("two commands quoted in one sentence", () => {
  const { servers } = read(`I ran "${PREFILL} --tp 2" and then "${DECODE}", which didn't help.`);
  expect(servers.map(({ role }) => role)).toEqual(["prefill", "decode"]);
});

test("flags keep the lines that they were written on", () => {
  const { source } = read(`Title\n\n${BARE}`).servers[0];
  expect(source).toMatchObject({ file: "in.txt", line: 3, flag_lines: { tp_size: 4, kv_cache_dtype: 5 } });
});

test("a stray backslash does not join two commands", () => {
  expect(read(`${PREFILL} \\\n\n${DECODE} \\`).servers).toHaveLength(2);
  expect(read(`${PREFILL} \\\n${DECODE}`).servers).toHaveLength(2);
});

test("a gap that a shell would stop at is pointed out", () => {
  expect(problemsOf(CLEAN.replace("2 \\", "2"), "note")).toMatch(/in.txt:2: A shell would end the command/);
  expect(problemsOf(BARE, "note")).toBe("");
});

test("flags cut off from their command are pointed out", () => {
  expect(problemsOf(lines(PREFILL, "and also", "--tp 2"), "note")).toMatch(
    /in.txt:3: These flags do not follow/,
  );
});

test.each([
  ["an open quote", `${PREFILL} --host "a`, /not valid shell: unterminated double quote/],
  [
    "a quote that closes in the next command",
    `${PREFILL} --host "a\n${DECODE} --host b"`,
    /runs on into the next/,
  ],
  ["prose after the last flag", `${PREFILL} --tp 2 and it crashes`, /takes one value, but "and"/],
  ["only a comment", `# ${PREFILL}`, /commented out/],
  ["no command", "hello", /No launch command was found/],
  ["UTF-16", PREFILL.replace(/./g, "$&\0"), /UTF-16/],
])("refuses %s", (_, text, message) => {
  expect(problemsOf(text)).toMatch(message);
});
