import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { writeFileAtomic } from "../../src/node/files.js";

const folder = mkdtempSync(join(tmpdir(), "pdsim-"));
afterAll(() => rmSync(folder, { recursive: true }));

test("a write makes its folders, replaces the file and leaves no draft, even when it fails", async () => {
  const path = join(folder, "a", "b", "out.json");
  await writeFileAtomic(path, "first");
  await writeFileAtomic(path, "second");
  expect(readFileSync(path, "utf8")).toBe("second");
  expect(readdirSync(join(folder, "a", "b"))).toEqual(["out.json"]);

  await expect(writeFileAtomic(join(folder, "a", "b"), "x")).rejects.toThrow(/Cannot write .*it is a folder/);
  expect(readdirSync(join(folder, "a"))).toEqual(["b"]);
});
