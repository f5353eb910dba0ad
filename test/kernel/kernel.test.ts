import { expect, test } from "vitest";
import { Alarm } from "../../src/kernel/alarm.js";
import { Kernel } from "../../src/kernel/kernel.js";
import { commonPrefixLength, promptOf } from "../../src/kernel/prompt.js";

function drain(kernel: Kernel) {
  while (kernel.pending > 0) kernel.step();
}

test("ties order by time, actor and sequence", () => {
  const kernel = new Kernel();
  const order: string[] = [];
  const add = (name: string, timeUs: number, actor: number) =>
    kernel.at(timeUs, () => order.push(name), actor);
  add("d", 2, 0);
  add("c", 1, 1);
  add("a", 1, 0);
  add("b", 1, 0);
  drain(kernel);
  expect(order.join("")).toBe("abcd");
});

test("an alarm rings once, at the time last set, and keeps nothing waiting while it is off", () => {
  const kernel = new Kernel();
  const rings: number[] = [];
  const alarm = new Alarm(kernel, () => rings.push(kernel.nowUs));
  for (const timeUs of [50, 20, 80]) alarm.set(timeUs);
  drain(kernel);
  expect(rings).toEqual([80]);
  alarm.set(100);
  alarm.set(Infinity);
  expect(kernel.pending).toBe(0);
});

test("prompts share a prefix up to their first different token", () => {
  const prompt = promptOf([
    [1, 2],
    [1, 3],
    [2, 4],
  ]);
  expect(
    commonPrefixLength(
      prompt,
      promptOf([
        [1, 5],
        [2, 1],
        [3, 9],
      ]),
    ),
  ).toBe(6);
  expect(
    commonPrefixLength(
      prompt,
      promptOf([
        [1, 3],
        [2, 4],
      ]),
    ),
  ).toBe(3);
});
