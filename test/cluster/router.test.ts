import { expect, test } from "vitest";
import { measure } from "../../src/study/measure.js";
import { story } from "../support.js";

test.each([
  [true, 0],
  [false, 1],
])(
  "when decode dies in mid-answer and stream is %s, %i requests are saved by a retry",
  (stream, completed) => {
    const kill = { point: "batch", side: "decode", occurrence: 5, action: "kill", for_s: 0.01 } as const;
    expect(measure(story([], [{ input_len: 10, output_len: 50, stream, faults: [kill] }])).completed).toBe(
      completed,
    );
  },
);

test.each(["0.5.2rc1", "0.5.18"])("on %s, a stream that finds decode down is retried at once", (sglang) => {
  const { completed, max_ttft_ms } = measure({
    sglang,
    model: "Llama-3.1-8B",
    servers: [
      { role: "prefill" },
      { role: "decode", faults: [{ point: "ready", action: "kill", for_s: 0.02 }] },
    ],
    workload: { kind: "requests", requests: [{ at_s: 0.01, input_len: 10, output_len: 2 }] },
  });
  expect(completed).toBe(1);
  expect(max_ttft_ms).toBeLessThan(1000);
});
