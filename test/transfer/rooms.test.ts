import { expect, it } from "vitest";
import { tell } from "./support.js";

it.each(["mooncake", "nixl"] as const)("cannot serve several samples under one room with %s", (backend) => {
  const rooms = new Set<number>();
  const requests = [{ n: 3 }];
  const { broken } = tell(
    { sglang: "0.5.18", backend, requests },
    { dispatched: ({ room }) => rooms.add(room) },
  );
  expect(rooms.size).toBe(1);
  expect(broken).not.toEqual([]);
  expect(tell({ sglang: "reference", backend, requests })).toMatchObject({
    broken: [],
    responses: [{ failure: undefined, outputLen: 9 }],
  });
});

it("serves a room again once its first request is over, and not before", () => {
  const twice = (at_s: number) => tell({ sglang: "0.5.18", requests: [{ room: 7 }, { room: 7, at_s }] });
  expect(twice(1).broken).toEqual([]);
  expect(twice(0).broken).toContain("owner-only-write");
});

it("takes room 0 for metadata that has not landed", () => {
  const requests = [{ room: 0 }];
  expect(tell({ sglang: "0.5.18", requests }).broken).toContain("bounded-wait");
  expect(tell({ sglang: "reference", requests }).broken).toEqual([]);
});
