import fc from "fast-check";
import { expect, test } from "vitest";
import { CLUES, MESSAGES } from "../../src/catalog/messages.js";
import { LogReader, readLogs } from "../../src/input/logs/logs.js";
import { InputError } from "../../src/kernel/errors.js";
import { formatDiagnosis } from "../../src/report/diagnosis.js";
import { diagnosed, failed, launch, stamped, traceback } from "./support.js";

const CRASH = stamped(
  5,
  `Scheduler hit an exception: ${traceback(["event_loop_overlap_disagg_decode", "check_status"], "KeyError: 8123456789")}`,
  "DP1 TP4",
);
const eachLine = (wrap: (line: string, i: number) => string) => CRASH.split("\n").map(wrap).join("\n");

test.each([
  ["as printed", CRASH],
  ["with CRLF and a byte-order mark", `\uFEFF${CRASH.replaceAll("\n", "\r\n")}`],
  ["with no-break spaces", CRASH.replaceAll(" ", "\u00A0")],
  ["with CR alone", CRASH.replaceAll("\n", "\r")],
  ["unindented by Markdown", eachLine((line) => line.trim())],
  ["quoted", eachLine((line) => `> ${line}`)],
  ["from grep -n", eachLine((line, i) => `${100 + i}:${line}`)],
  ["coloured", eachLine((line) => `\u001B[1;31m${line}\u001B[0m`)],
  ["from docker compose", eachLine((line) => `worker-1  | ${line}`)],
  ["from kubectl", eachLine((line) => `[pod/w-0/sglang] 2026-03-09T02:00:05.123456789Z ${line}`)],
  ["from containerd", eachLine((line) => `2026-03-09T02:00:05.1+08:00 stderr F ${line}`)],
  ["from journald", eachLine((line) => `Mar  9 10:00:05 node1 python3[41]: ${line}`)],
  ["behind a prefix of any kind", eachLine((line) => `w-0 sglang <job 7>: ${line}`)],
  ["from srun", eachLine((line) => ` 3: ${line}`)],
  ["from Ray", eachLine((line) => `\u001B[36m(Engine pid=41, ip=192.0.2.2)\u001B[0m ${line}`)],
  ["as Docker stores it", eachLine((line) => JSON.stringify({ log: `${line}\n`, stream: "stderr" }))],
  ["in one JSON record", JSON.stringify({ level: "ERROR", message: CRASH })],
  ["after a progress bar", `Loading:  50%|##  | 1/2\rLoading: 100%|####| 2/2\r${CRASH}`],
])("a traceback %s", (_, text) => {
  expect(diagnosed(text).incidents.map(({ root }) => root)).toMatchObject([
    { id: "room-key-missing", side: "decode", killed: "process", time: "2026-03-09 10:00:05" },
  ]);
});

test("interleaved containers keep their own tracebacks", () => {
  const lines = (name, text) => text.split("\n").map((line) => `${name} | ${line}`);
  const decode = lines("decode-1", traceback(["get_cpu_copy"], "NotImplementedError"));
  const prefill = lines("prefill-1", traceback(["load_weights"], "NotImplementedError"));
  const { sightings } = readLogs([
    { name: "all.log", text: decode.flatMap((line, i) => [line, prefill[i]]).join("\n") },
  ]);
  expect(sightings.map(({ message, shown }) => [message.id, shown.side])).toEqual([
    ["retraction-unsupported", "decode"],
    ["exception", "prefill"],
  ]);
});

test("source code in a traceback is not a message", () => {
  const text = traceback(["poll"], "ValueError: odd").replace(
    "return step()",
    'raise E("NIXL KVSender Exception")',
  );
  expect(diagnosed(text).incidents.map(({ root }) => root.id)).toEqual(["exception"]);
});

test("pieces may end anywhere, and launch commands keep their line numbers", () => {
  const text = `${stamped(0, "it's 'open")}\n${CRASH}\n${launch("Qwen3-8B", "nixl")}`;
  const reader = new LogReader();
  const file = reader.open("pasted.txt");
  for (const piece of text.match(/[^]{1,7}/g)) file.write(piece);
  const logs = reader.finish();
  expect(logs).toEqual(readLogs([{ name: "pasted.txt", text }]));
  expect(logs.sources[0].text.split("\n").slice(7)).toEqual(text.split("\n").slice(7));
  expect(logs.sources[0].text).not.toContain("open");
});

test("credentials are never repeated", () => {
  const text = [
    launch("Qwen3-8B", "nixl", "--api-key hunter2-1"),
    stamped(
      0,
      failed("Decode handshake", 7, "Could not fetch prefill parallel info from http://me:hunter2@p0"),
    ),
    traceback(["get"], "PermissionError: {'Authorization': 'Bearer hunter2hunter2', 'api_key': 'hunter2'}"),
  ].join("\n");
  const diagnosis = diagnosed(text);
  expect(JSON.stringify(diagnosis)).toContain("[redacted]");
  expect(JSON.stringify(diagnosis) + formatDiagnosis(diagnosis, true)).not.toContain("hunter2");
});

test("text with no log in it is bad input", () => {
  for (const text of ["", "hello", launch("Qwen3-8B", "nixl")])
    expect(() => diagnosed(text)).toThrow(/no log lines/);
});

test("any text gives a diagnosis or an InputError", () => {
  const examples = [...MESSAGES, ...CLUES].flatMap(({ example }) => example ?? []);
  const fragments = [
    ...examples,
    ...CRASH.split("\n"),
    "Decode batch, #queue-req: 9",
    '{"log":',
    "sglang: 9.9",
    "\r",
  ];
  const piece = fc.oneof(fc.constantFrom(...fragments), fc.string({ unit: "binary" }));
  const line = fc
    .tuple(fc.option(fc.nat(9000)), fc.array(piece, { maxLength: 3 }))
    .map(([seconds, pieces]) => (seconds === null ? pieces.join("") : stamped(seconds, pieces.join(""))));
  let incidents = 0;
  const property = fc.property(fc.array(line, { maxLength: 25, size: "max" }), (lines) => {
    try {
      const diagnosis = diagnosed(lines.join("\n"));
      expect(formatDiagnosis(diagnosis, true)).not.toMatch(/undefined|NaN/);
      incidents += diagnosis.incidents.length;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
  expect(incidents).toBeGreaterThan(100);
});

test("a colocated server is called neither prefill nor decode", () => {
  const batches = ["Prefill", "Decode", "Prefill"].map((kind, i) =>
    stamped(i, `${kind} batch, #running-req: 1, #queue-req: 0`),
  );
  const crash = stamped(
    5,
    `Scheduler hit an exception: ${traceback(["event_loop_overlap"], "RuntimeError: CUDA error: an illegal memory access was encountered")}`,
  );
  expect(formatDiagnosis(diagnosed([...batches, crash].join("\n")))).toContain("a server stopped");
});

const SERVING = stamped(0, "The server is fired up and ready to roll!");

test.each([
  ["./start.sh: line 9: 4711 Killed    python3 serve.py", "process-killed"],
  ["Killed", "process-killed"],
  ["decode-1 exited with code 137", "process-killed"],
  ["srun: error: n1: task 0: Out Of Memory", "host-memory-exhausted"],
  ["terminate called after throwing an instance of 'std::bad_alloc'", "process-killed"],
  ["Fatal Python error: Bus error", "process-killed"],
  ["OSError: [Errno 98] Address already in use", "port-taken"],
  ["launch_server.py: error: unrecognized arguments: --fast", "unknown-error"],
  [
    stamped(1, 'INFO:     192.0.2.1:9 - "POST /generate HTTP/1.1" 500 Internal Server Error'),
    "unknown-error",
  ],
  [traceback(["recv"], "zmq.error.Again: Resource temporarily unavailable"), "unknown-error"],
  [traceback(["recv"], ""), "unknown-error"],
  ["ib_mlx5_log.c:179 UCX  ERROR Local protection error on mlx5_0:1", "gpudirect-unavailable"],
])("a log that ends in %j is not clean", (text, cause) => {
  const { verdict, incidents } = diagnosed(`${SERVING}\n${text}`);
  expect([verdict, incidents[0].causes[0].id]).toEqual(["unexplained", cause]);
});

test.each([
  traceback(["recv"], "KeyboardInterrupt"),
  stamped(1, 'INFO:     192.0.2.1:9 - "GET /health HTTP/1.1" 503 Service Unavailable'),
])("a log that ends in %j is clean", (text) => {
  expect(diagnosed(`${SERVING}\n${text}`).verdict).toBe("clean");
});

test("a failed status or a cut traceback beside a known failure is no incident of its own", () => {
  const status = stamped(1, 'INFO:     192.0.2.1:9 - "POST /generate HTTP/1.1" 502 Bad Gateway');
  const { incidents } = diagnosed([status, CRASH, traceback(["recv"], "")].join("\n"));
  expect(incidents.map(({ root }) => root.id)).toEqual(["room-key-missing"]);
});

test("an exit is not put before the exception that led to it", () => {
  const { incidents } = diagnosed(`${traceback(["load"], "ValueError: no")}\nw-1 exited with code 1`);
  expect(incidents.map(({ root }) => root.text)).toEqual(["ValueError: no"]);
});
