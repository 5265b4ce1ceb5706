import { describe, expect, it, vi } from "vitest";
import { hashNameOf, ObjectStore } from "../../src/objects/store.ts";
import { listFiles, readFoldersAbove, writeTree } from "../../src/objects/tree.ts";
import { MODE } from "../../src/review/paths.ts";
import { newRepo } from "../support/repos.ts";

const changesOf = (objects, files) =>
  Object.entries(files).map(([path, text]) => ({
    path,
    after: text === null ? null : { mode: MODE.file, id: objects.putText(text) },
  }));

/** A tree of these files, and a store that has to fetch all of it. */
async function storedTree(files) {
  const source = new ObjectStore("sha1", vi.fn());
  const tree = await writeTree(source, null, changesOf(source, files));
  const fetch = vi.fn(async (ids) => ids.map((id) => source.touched.get(id)));
  return { tree, fetch, objects: new ObjectStore("sha1", fetch) };
}

describe("an object store", () => {
  it("fetches each object once, and records what each fork touches", async () => {
    const { tree, fetch, objects } = await storedTree({ a: "a" });
    await objects.load([tree, tree]);
    const fork = objects.fork();
    await fork.load([tree]);
    const id = fork.putText("new");
    expect(fetch.mock.calls).toEqual([[[tree]]]);
    expect([[...objects.touched.keys()], [...fork.touched.keys()]]).toEqual([[tree], [tree, id]]);
  });

  it("keeps a byte order mark in text", async () => {
    const objects = new ObjectStore("sha1", vi.fn());
    expect(await objects.readText(objects.putText("\ufeffa"))).toBe("\ufeffa");
  });

  it("throws on reading what is not loaded", () => {
    expect(() => new ObjectStore("sha1", vi.fn()).get("x")).toThrow("Object x was read before it was loaded.");
  });

  it("rejects an id that the repository lacks", async () => {
    const id = "1".repeat(40);
    await expect((await newRepo().open()).read([id])).rejects.toThrow(`The repository lacks object ${id}.`);
  });
});

describe("a tree", () => {
  it.each(["sha1", "sha256"])("has git's %s id, for names that sort awkwardly", async (hash) => {
    const files = { "a/x": "1", "a.b": "2", "a-": "3", a0: "4", "\u{1f600}": "5", "\uff5e": "6", "\ufeffb": "" };
    const expected = newRepo(files, { hash }).git("rev-parse", "HEAD^{tree}");
    const objects = new ObjectStore(hashNameOf(expected), vi.fn());
    expect(await writeTree(objects, null, changesOf(objects, files))).toBe(expected);
  });

  it.each([
    ["drops the folders that a deletion empties", { "a/b/c": "c" }, { "a/b/c": null }, {}],
    ["turns a file into a folder", { a: "a" }, { "a/b": "b", a: null }, { "a/b": "b" }],
    ["turns a folder into a file", { "a/b/c": "c" }, { a: "a", "a/b/c": null }, { a: "a" }],
    ["ignores the deletion of what it lacks", { a: "a" }, { "a/b": null, "x/y": null }, { a: "a" }],
  ])("%s", async (_name, before, changes, after) => {
    const { tree, objects } = await storedTree(before);
    expect(await writeTree(objects, tree, changesOf(objects, changes))).toBe((await storedTree(after)).tree);
  });

  it("is read only along the paths asked for, with one fetch for each depth", async () => {
    const { tree, fetch, objects } = await storedTree({ "a/b/1": "1", "c/d/2": "2", "other/3": "3" });
    const folders = await readFoldersAbove(objects, tree, ["a/b/1", "c/d/new"]);
    expect([...folders.keys()]).toEqual(["", "a", "c", "a/b", "c/d"]);
    expect(fetch.mock.calls.map(([ids]) => ids.length)).toEqual([1, 2, 2]);
  });

  it("lists the shallowest files first", async () => {
    const { tree, objects } = await storedTree({ "a/b/1": "1", "a/2": "2", z: "3" });
    expect([...(await listFiles(objects, tree)).keys()]).toEqual(["z", "a/2", "a/b/1"]);
  });

  it("is not read from a blob", async () => {
    const objects = new ObjectStore("sha1", vi.fn());
    await expect(listFiles(objects, objects.putText("text"))).rejects.toThrow("is not a tree");
  });
});
