import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { durableJournal, runWorkflow } from "../../src/index.ts";
import { tryLock } from "../../src/process/lock.ts";
import { tempFolder } from "../support/files.ts";

/** The listing of a closed journal's one file, once that is copied elsewhere with some change. */
async function listingOfCopy(change) {
  const [original, copy] = [tempFolder(), tempFolder()];
  const journal = durableJournal(original);
  await runWorkflow({ task: "Rehearse", journal }).finally(journal.close);
  fs.writeFileSync(join(copy, "journal.db"), change(fs.readFileSync(join(original, "journal.db"))));
  const copied = durableJournal(copy);
  return copied.list().finally(copied.close);
}

it("has all of a journal in journal.db once it is closed", async () => {
  expect(await listingOfCopy((bytes) => bytes)).toMatchObject([{ task: "Rehearse", status: "succeeded" }]);
});

it("names a journal that is damaged past its first page", async () => {
  await expect(listingOfCopy((bytes) => bytes.fill(7, 4096))).rejects.toThrow(
    /Cannot read the journal .*move it aside/,
  );
});

it("takes no lock on a file that SQLite can only read", () => {
  const file = join(tempFolder(), "1.lock");
  const db = new DatabaseSync(file);
  db.exec("CREATE TABLE t (a)");
  db.close();
  // Root may write to any file, but not to one whose header asks for a newer SQLite.
  fs.writeFileSync(file, fs.readFileSync(file).fill(3, 18, 19));
  expect(() => tryLock(file)).toThrow(/Cannot lock .*readonly/);
});

it("keeps a lock that nothing refers to any more", async () => {
  const file = join(tempFolder(), "1.lock");
  tryLock(file);
  setFlagsFromString("--expose-gc");
  await setImmediate();
  runInNewContext("gc")();
  await setImmediate();
  expect(tryLock(file)).toBe(null);
});
