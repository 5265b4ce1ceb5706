// The edges of the pure functions behind the rules. rules.test.ts takes whole batches through them.
import { describe, expect, it } from "vitest";
import { reviewBatch } from "../../src/index.ts";
import { applyEdits } from "../../src/review/edits.ts";
import { matcherOf } from "../../src/review/fence.ts";
import { naming, TooLarge } from "../../src/review/limits.ts";
import { describeUnsafeName, MODE, parentsOf, withoutDotSlash } from "../../src/review/paths.ts";
import { findMisplaced } from "../../src/review/placement.ts";
import { toPlanEntry } from "../../src/review/plan.ts";
import { resolveBatch } from "../../src/review/resolve.ts";
import { blobsOf, extendChange } from "../../src/review/whole-change.ts";
import { entry, modified } from "../support/desk.ts";

/** A blob's id is its content. */
const blobs = { get: (id) => Buffer.from(id, "latin1"), put: (bytes) => Buffer.from(bytes).toString("latin1") };
const file = (id, mode = MODE.file) => ({ id, mode });
const link = (target) => file(target, MODE.symlink);
const FOLDERS = new Map(
  Object.entries({
    "": { a: file("A"), b: file("B"), dir: file("", MODE.folder), link: link("/out"), sub: file("", MODE.submodule) },
    dir: { x: file("X"), y: file("Y") },
  }).map(([folder, entries]) => [folder, new Map(Object.entries(entries))]),
);

describe("edits", () => {
  const edit = (search, replace = "") => ({ search, replace });

  it("may come in any order", () =>
    expect(applyEdits("a b c", [edit("c", "3"), edit("a", "1"), edit("b", "2")])).toEqual({ text: "1 2 3" }));
  it("that are ambiguous name both places", () =>
    expect(applyEdits("x\ny\nx", [edit("x")]).error).toContain("at lines 1 and 3."));
});

describe("paths", () => {
  it.each([".", "./", "/", "././src", "/src", "src//"])("the glob %s covers src/a", (glob) => {
    expect(matcherOf([glob])("src/a")).toBe(true);
  });

  it("are not covered by no glob, nor by one that fits once a line break is dropped", () => {
    expect([matcherOf()("a"), matcherOf(["ab"])("a\nb")]).toEqual([false, false]);
  });

  it("are taken apart from the root down", () => {
    expect([withoutDotSlash("././a"), parentsOf("a/b/c/d"), toPlanEntry({ path: "a" })]).toEqual([
      "a",
      ["a", "a/b", "a/b/c"],
      entry("a"),
    ]);
  });

  it("may have 1,024 characters, and 255 bytes in each name", () => {
    const longest = `${"abc/".repeat(255)}abcd`;
    expect([longest, `${longest}e`, `a/${"b".repeat(256)}`].map(describeUnsafeName)).toEqual([
      null,
      "is too long",
      "is too long",
    ]);
  });
});

describe("placing files", () => {
  const creating = (path, after = file("new")) => ({ path, before: null, after });
  const whyNot = (...batch) => [...findMisplaced(batch, FOLDERS, blobs).values()];

  it("says what is in the way", () => {
    expect(whyNot(creating("a/x"), creating("link/x"))).toEqual([
      "lies beneath the file a",
      "lies beneath the symbolic link link",
    ]);
    expect(whyNot({ path: "dir/x", before: file("X"), after: null }, creating("dir"))).toEqual(["is a folder"]);
    expect(whyNot(creating("new/x"), creating("new/y"))).toEqual([]);
  });

  it.each([
    ["..", 0],
    ["../a//", 0],
    ["./../a", 0],
    [".", 0],
    ["../..", 1],
    ["./../..", 1],
    ["/", 1],
    ["\xff", 1],
  ])("judges a new link in a folder to %s", (target, count) =>
    expect(whyNot(creating("dir/l", link(target)))).toHaveLength(count),
  );

  it("does not judge a link that stays as it was", () => {
    const old = link("/out");
    expect(whyNot({ path: "link", before: old, after: old })).toEqual([]);
  });
});

describe("resolving a batch", () => {
  const resolve = (...changes) =>
    Object.fromEntries(
      resolveBatch(changes, { folders: FOLDERS, blobs, isFenced: () => false, mayRewrite: () => false }),
    );

  it("takes a captured file with its mode, but no repository", () => {
    expect(resolve({ path: "link", blob: "new", mode: MODE.file }).link.after).toEqual(file("new"));
    expect(resolve({ path: "n", blob: "new", mode: MODE.submodule }).n.unsafe).toBe("is a repository of its own");
  });

  it("writes a regenerated file as an ordinary one, and never through a link", () => {
    const { a, link: through } = resolve({ path: "a", blob: "new" }, { path: "link", blob: "new" });
    expect([a.after, through.unsafe]).toEqual([file("new"), expect.stringContaining("is a symbolic link")]);
  });

  it("does not take a submodule for a file", () =>
    expect(resolve({ path: "sub", delete: true }).sub.error).toContain("does not exist"));

  it("makes a new file where one was moved away, and moves no file twice", () => {
    expect(resolve({ path: "n", from: "link" }, { path: "link", content: "new" }).link.after).toEqual(file("new"));
    expect(resolve({ path: "m", from: "a", content: "1" }, { path: "n", from: "a", content: "2" }).a.error).toContain(
      "appears twice",
    );
  });
});

describe("the whole change", () => {
  const change = (path, before, after, from) => ({
    path,
    before: before && file(before),
    after: after && file(after),
    from,
  });
  const whole = (written, batch) =>
    extendChange(written, batch, blobs)
      .map(({ path, from }) => (from ? `${from}>${path}` : path))
      .join(" ");
  const MOVED = [change("a", "A", null), change("n", null, "A2", "a")];

  it("holds a change of mode, and names its blobs", () => {
    expect(whole([], [{ ...change("a", "A"), after: file("A", MODE.executable) }])).toBe("a");
    expect(blobsOf(MOVED)).toEqual(["A", "A2"]);
  });

  it.each([
    [
      "is sorted",
      [change("c", "C", "2")],
      [change("d", "D", "2"), change("a", "A", "2"), change("b", "B", "2")],
      "a b c d",
    ],
    ["keeps a rename through an edit", MOVED, [change("n", "A2", "A3")], "a a>n"],
    [
      "knows no rename of a file that the run made",
      [change("m", null, "M")],
      [change("m", "M", "M2"), change("n", null, "M", "m")],
      "m n",
    ],
    ["knows none of a file that came back", MOVED, [change("n", "A2", null), change("a", null, "A2", "n")], "a"],
    [
      "knows none onto a file that is then deleted",
      [change("a", "A", null), change("b", "B", "A", "a")],
      [change("b", "A", null)],
      "a b",
    ],
    ["implies none from a file that is already renamed", MOVED, [change("z", null, "A")], "a a>n z"],
    ["implies none onto a file that existed", [], [change("a", "A", null), change("b", "B", "A")], "a b"],
  ])("%s", (_, written, batch, expected) => expect(whole(written, batch)).toBe(expected));
});

describe("reviewBatch", () => {
  const said = (paths, batch, more) =>
    reviewBatch({ plan: { paths }, batch, ...more }).findings.map(({ message }) => message);

  it("approves only where it finds nothing", () => {
    expect(
      [["a"], ["b"], [], [{ path: "a", change: "absent" }]].map(
        (batch) => reviewBatch({ plan: { paths: ["a"] }, batch }).approved,
      ),
    ).toEqual([true, false, false, false]);
  });

  it("lets an earlier grant excuse earlier work, but plan nothing new", () => {
    const granted = [entry("b", "delete")];
    expect(said(["a"], ["a", { path: "b", change: "deleted", earlier: true }], { granted })).toEqual([]);
    expect(said(["a"], ["b"], { granted })).toEqual([expect.stringContaining("b is not planned")]);
  });

  it("tells the Documenter what is planned, but not for it", () => {
    expect(said(["a", "new/"], ["a", "new/x"], { author: "documenter" })).toEqual([
      expect.stringContaining("a is not among the plan's docs"),
      expect.stringContaining("new/x is not planned"),
    ]);
  });

  it("blames the edit, and not the plan, for a missing file in a planned folder", () => {
    expect(said(["new/"], [{ path: "new/x", change: "absent", badEdit: { message: "does not exist." } }])).toEqual([
      "new/x does not exist.",
    ]);
  });

  it("blames only the files that lose or skip tests, and says what to ask for", () => {
    const batch = [
      modified("a", { testsGained: -2 }),
      modified("b", { skipsGained: 1 }),
      modified("c"),
      { path: "d", change: "deleted" },
    ];
    expect(said([..."abcd"], batch)).toEqual([
      'a loses 2 of its tests. Keep them, or ask for "rewrite" on this path in "needs".',
      'b adds a test that is skipped. Let it run, or ask for "rewrite" on this path in "needs".',
      'd is deleted. Keep it, or ask for "delete" on this path in "needs".',
    ]);
  });

  it("does not hold the tests of a planned deletion against those that moved", () => {
    const batch = [
      { path: "d", change: "deleted", testsGained: -5 },
      modified("a", { testsGained: -1 }),
      modified("b", { testsGained: 1 }),
    ];
    expect(said(["a", "b", entry("d", "delete")], batch)).toEqual([]);
  });
});

describe("a file past the limit", () => {
  const name = naming(() => Object.entries({ "a.txt": "id-a", "big.bin": "id-b" }));

  it("is named by its path, where the store knew only its id", () => {
    expect(() => name(new TooLarge("id-b", 2 ** 25 + 1))).toThrow(/^The file big\.bin has 33 MiB, .* may have 32 MiB/);
  });

  it.each([new TooLarge("id-c", 2 ** 26), new Error("The disk is full")])("leaves another error alone: %s", (error) => {
    expect(() => name(error)).toThrow(error);
  });
});
