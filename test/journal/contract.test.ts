import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { describe, expect, it, onTestFinished } from "vitest";
import { durableJournal, memoryJournal } from "../../src/index.ts";
import { project } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";

const entry = (event, decisions = []) => ({ event, decisions, objects: [] });
const started = (id) =>
  entry({ type: "run-started", atMs: 5, id, title: `Task ${id}`, steps: [], work: { é: "\0😀" }, budget: {} });
const ended = entry({ type: "run-canceled", atMs: 6, reason: "Stop" }, [
  { type: "status-changed", status: "canceled", reason: "Stop" },
]);
const appendage = (run, position, entries, objects = {}) => ({
  run,
  position,
  entries,
  objects: new Map(Object.entries(objects)),
});
const blob = (...bytes) => ({ type: "blob", bytes: new Uint8Array(bytes) });

function durable(dir = tempFolder()) {
  const journal = durableJournal(dir);
  onTestFinished(() => journal.close());
  return journal;
}

describe.each([
  ["the memory journal", memoryJournal],
  ["the durable journal", durable],
])("%s", (_, create) => {
  it("starts empty", async () => {
    const journal = create();
    expect([await journal.list(), await journal.read("a")]).toEqual([[], []]);
  });

  it("gives back each run's entries in order", async () => {
    const journal = create();
    await journal.append(appendage("a", 0, [started("a")]));
    await journal.append(appendage("b", 0, [started("b")]));
    await journal.append(appendage("a", 1, [ended]));
    expect([await journal.read("a"), await journal.read("b")]).toEqual([[started("a"), ended], [started("b")]]);
  });

  it("gives back the entries from any position, however they were appended", async () => {
    const journal = create();
    const entries = [started("a"), ...[1, 2, 3, 4].map((atMs) => entry({ type: "time-passed", atMs }))];
    await journal.append(appendage("a", 0, entries.slice(0, 3)));
    await journal.append(appendage("a", 3, entries.slice(3)));
    for (let from = 0; from <= 6; from++) expect(await journal.read("a", from)).toEqual(entries.slice(from));
  });

  it("gives back objects byte for byte, however often they were stored", async () => {
    const journal = create();
    for (const id of ["a", "b"])
      await journal.append(appendage(id, 0, [started(id)], { x: blob(0, 255), empty: blob() }));
    const objects = await journal.objects("b", ["empty", "x"]);
    expect(objects.map(({ type, bytes }) => [type, ...bytes])).toEqual([["blob"], ["blob", 0, 255]]);
    await expect(journal.objects("a", ["ghost"])).rejects.toThrow("lacks object ghost");
  });

  it("lists runs newest first, by literal prefix and up to a limit", async () => {
    const journal = create();
    for (const id of ["ab", "b", "aa"]) await journal.append(appendage(id, 0, [started(id)]));
    await journal.append(appendage("ab", 1, [ended]));
    expect(await journal.list({ idPrefix: "a" })).toEqual([
      { id: "aa", task: "Task aa", status: "running", startedAtMs: 5 },
      { id: "ab", task: "Task ab", status: "canceled", startedAtMs: 5 },
    ]);
    expect((await journal.list({ limit: 2 })).map(({ id }) => id)).toEqual(["aa", "b"]);
    expect(await journal.list({ idPrefix: "%" })).toEqual([]);
  });

  it("gives a run to one host at a time", async () => {
    const journal = create();
    const [release, other] = [await journal.claim("a"), await journal.claim("b")];
    expect(await journal.claim("a")).toBeNull();
    for (const held of [release, other]) held();
    (await journal.claim("a"))();
  });

  it("refuses a second writer, a gap and a run without a start, and harms no append beside them", async () => {
    const journal = create();
    const outcomes = await Promise.allSettled([
      journal.append(appendage("a", 0, [started("a")])),
      journal.append(appendage("a", 0, [started("a")], { lost: blob(1) })),
      journal.append(appendage("a", 2, [ended])),
      journal.append(appendage("b", 0, [ended])),
      journal.append(appendage("c", 0, [started("c")])),
    ]);
    expect(outcomes.map(({ status }) => status)).toEqual([
      "fulfilled",
      "rejected",
      "rejected",
      "rejected",
      "fulfilled",
    ]);
    expect([await journal.read("a"), await journal.list()].map(({ length }) => length)).toEqual([1, 2]);
    await expect(journal.objects("a", ["lost"])).rejects.toThrow();
    await journal.close();
  });
});

describe("the durable journal's file", () => {
  it("holds an append as soon as it resolves", async () => {
    const dir = tempFolder();
    await durable(dir).append(appendage("a", 0, [started("a")]));
    expect(await durable(dir).read("a")).toEqual([started("a")]);
  });

  it("is not created by reading", async () => {
    const dir = tempFolder();
    await durable(dir).list();
    expect(fs.readdirSync(dir)).toEqual([]);
  });

  it("lives in the git folder of a repository or of a linked worktree", async () => {
    const { dir, home, git } = project({});
    git("worktree", "add", "-q", "../linked");
    for (const root of [dir, join(home, "linked")]) await durable(root).append(appendage("a", 0, [started("a")]));
    for (const folder of [".git", ".git/worktrees/linked"])
      expect(fs.existsSync(join(dir, folder, "planbound/journal.db"))).toBe(true);
  });

  it("is not called damaged when it only cannot be reached", async () => {
    const folder = tempFolder();
    fs.mkdirSync(join(folder, "journal.db"));
    await expect(durable(folder).list()).rejects.toThrow(/Cannot open the journal.*disk has room/);
  });

  it("opens at the longest path that SQLite takes, and names that limit past it", async () => {
    const at = (bytes) =>
      join(tempFolder(), "d".repeat(200), "d".repeat(200), "d").padEnd(bytes - "/journal.db".length, "d");
    const longest = durable(at(504));
    await longest.append(appendage("a", 0, [started("a")]));
    expect(await longest.list()).toHaveLength(1);
    await expect(durable(at(505)).append(appendage("a", 0, [started("a")]))).rejects.toThrow(/no path over 504 bytes/);
  });

  it.each([
    [
      "a newer format",
      (file) => [new DatabaseSync(file)].map((db) => [db.exec("PRAGMA user_version = 99"), db.close()]),
      /has format 99.*Upgrade/,
    ],
    [
      "damage",
      (file) => fs.writeFileSync(file, "Not a database. ".repeat(99)),
      /Cannot open the journal.*move it aside/,
    ],
  ])("is refused and left untouched on %s", async (_, prepare, message) => {
    const file = join(tempFolder(), "journal.db");
    prepare(file);
    const before = fs.readFileSync(file);
    await expect(durable(join(file, "..")).append(appendage("a", 0, [started("a")]))).rejects.toThrow(message);
    expect(fs.readFileSync(file)).toEqual(before);
  });
});
