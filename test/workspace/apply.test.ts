import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { Conflict } from "../../src/index.ts";
import { tempFolder, writeFiles } from "../support/files.ts";
import { newRepo, readFiles } from "../support/repos.ts";
import { put } from "../support/runs.ts";

const lines = (first, last) => `${first}\n2\n3\n4\n5\n6\n7\n8\n${last}\n`;

const DROPS = "git config merge.ours.driver true; echo user > a";

async function expectConflict(repo, run, paths, why, options) {
  const before = repo.files();
  const error = await repo.apply(run, options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Conflict);
  expect(error).toMatchObject({ paths, message: expect.stringContaining(why) });
  expect(repo.files()).toEqual(before);
}

describe("apply", () => {
  it("writes, adds and deletes files, and leaves the index and HEAD alone", async () => {
    const repo = newRepo({ a: "a", "old/deep/b": "b" });
    const run = await repo.deliver({ a: "A", "old/deep/b": null, "new/deep/c": "c" });
    const before = repo.sh("cksum .git/index; git rev-parse HEAD");
    const written = ["a", "new/deep/c", "old/deep/b"];
    expect(await repo.apply(run)).toEqual({ id: "run", branch: null, written, tree: run.tree, tested: true });
    expect(repo.files()).toEqual({ a: "A", "new/deep/c": "c" });
    expect(repo.sh("cksum .git/index; git rev-parse HEAD")).toBe(before);
  });

  it("merges with later edits and commits, and says that the result is untested", async () => {
    const repo = newRepo({ a: lines(1, 9) });
    const run = await repo.deliver({ a: lines("run", 9) });
    repo.commit({ b: "b" });
    repo.write({ a: lines(1, "user") });
    expect(await repo.apply(run)).toMatchObject({ written: ["a"], tested: false });
    expect(repo.files()).toEqual({ a: lines("run", "user"), b: "b" });
  });

  it("does not bring back an edit that the user has since discarded", async () => {
    const repo = newRepo({ a: lines(1, 9) });
    repo.write({ a: lines(1, "draft") });
    const run = await repo.deliver({ a: lines("run", "draft") });
    repo.git("checkout", "a");
    await repo.apply(run);
    expect(repo.files()).toEqual({ a: lines("run", 9) });
  });

  it("follows a file that the user has renamed", async () => {
    const repo = newRepo({ a: lines(1, 9) });
    const run = await repo.deliver({ a: lines("run", 9) });
    repo.sh("git config merge.renames false; mv a b");
    expect((await repo.apply(run)).written).toEqual(["b"]);
    expect(repo.files()).toEqual({ b: lines("run", 9) });
  });

  it.each([
    ["edited the same line", "echo user > a"],
    ["hid an edit from git", "git update-index --assume-unchanged a; echo user > a"],
    ["deleted the file", "rm a"],
    ["has a merge driver that drops changes", DROPS],
    ["names that driver in the git folder", `${DROPS}; mkdir .git/info; cp .gitattributes .git/info/attributes`],
    ["names that driver for all repositories", `${DROPS}; mkdir ../git; cp .gitattributes ../git/attributes`],
    ["has that driver, and renormalizes merges", `${DROPS}; git config merge.renormalize true`],
    ["has that driver, and a stated work tree", `${DROPS}; git config core.worktree ..`],
  ])("writes nothing when the user %s", async (_name, script) => {
    const repo = newRepo({ ".gitattributes": "a merge=ours\n", a: "a\n" });
    const run = await repo.deliver({ a: "run\n", b: "b" });
    repo.sh(script);
    await expectConflict(repo, run, ["a"], "conflicts with your later edits");
  });

  it.each([
    ["an edit and a deletion", { a: "A", b: null }],
    ["an ignored file", { "x.log": "x" }],
    ["an ignored link", { "x.log": { link: "nowhere" } }],
    ["a file whose line endings git converts", { "new.txt": "x\r\n", b: null }],
  ])("does nothing the second time, for %s", async (_name, changes) => {
    const repo = newRepo({ ".gitignore": "*.log\n", ".gitattributes": "*.txt text\n", a: "a", b: "b" });
    const run = await repo.deliver(changes);
    await repo.apply(run);
    const once = repo.files();
    expect((await repo.apply(run)).written).toEqual([]);
    expect(repo.files()).toEqual(once);
  });

  it.each([
    ["at the path", { "x.log": "mine" }, { "x.log": "run" }, "x.log"],
    ["with another mode", { "x.log": "same" }, { "x.log": { executable: "same" } }, "x.log"],
    ["where a folder must go", { "x.log": "mine" }, { "x.log/a": "run" }, "x.log/a"],
    ["in a folder that a file replaces", { "d/e/x.log": "mine" }, { "d/a": null, d: "run" }, "d"],
    ["that links to a folder", { "x.log": { link: "d" } }, { "x.log/a": "a" }, "x.log/a"],
  ])("writes nothing over an ignored file %s", async (_name, ignored, changes, path) => {
    const repo = newRepo({ ".gitignore": "*.log\n", "d/a": "a" });
    const run = await repo.deliver({ ...changes, other: "o" });
    repo.write(ignored);
    await expectConflict(repo, run, [path], "are in the way of");
  });

  it("writes nothing over an edit that is saved while it prepares", async () => {
    const repo = newRepo({ ".gitattributes": "slow filter=editor\n", a: "a" });
    const run = await repo.deliver({ a: "run", slow: "s" });
    repo.git("config", "filter.editor.smudge", `sleep 0.02; printf saved > ${repo.path("a")}; cat`);
    await expect(repo.apply(run)).rejects.toMatchObject({ paths: ["a"] });
    expect(repo.files()).toEqual({ ".gitattributes": "slow filter=editor\n", a: "saved" });
  });

  it("explains a file outside a sparse checkout", async () => {
    const repo = newRepo({ "in/a": "a", "out/b": "b" });
    repo.git("sparse-checkout", "set", "--sparse-index", "in");
    await expectConflict(repo, await repo.deliver({ "out/b": "B" }), ["out/b"], "git sparse-checkout add");
    await repo.apply(await repo.deliver({ "in/a": "A" }));
    expect(repo.files()).toEqual({ "in/a": "A" });
  });

  it.each([
    ["a file with a folder", { x: "f" }, { x: null, "x/y/z": "z" }, { "x/y/z": "z" }],
    ["a folder with a file", { "x/y/z": "z" }, { "x/y/z": null, x: "f" }, { x: "f" }],
    ["a link with a file", { x: { link: "t/z" } }, { x: "f" }, { x: "f" }],
    ["a file with a link", { x: "f" }, { x: { link: "t/z" } }, { x: { link: "t/z" } }],
    ["a link with a folder of the same files", { x: { link: "t" } }, { x: null, "x/z": "z" }, { "x/z": "z" }],
    ["a folder with a link", { "x/e/y": "y" }, { "x/e/y": null, x: { link: "t" } }, { x: { link: "t" } }],
    ["a name with its other case", { name: "n" }, { name: null, NAME: "n" }, { NAME: "n" }],
  ])("replaces %s", async (_name, before, changes, after) => {
    const repo = newRepo({ ...before, "t/z": "z" });
    fs.mkdirSync(repo.path("t/e"));
    await repo.apply(await repo.deliver(changes));
    expect(repo.files()).toEqual({ ...after, "t/z": "z", "t/e/": "" });
  });

  it("keeps permissions through an edit, a rename and a change of mode", async () => {
    const repo = newRepo({ edited: "e", old: lines(1, 9), plain: "p", program: { executable: "x" } });
    repo.sh("chmod 600 edited old; chmod 640 plain; chmod 700 program");
    const changes = { edited: "E", old: null, renamed: lines(1, 0), plain: { executable: "p" }, program: "x" };
    await repo.apply(await repo.deliver(changes));
    expect(["edited", "renamed", "plain", "program"].map(repo.modeOf)).toEqual([0o600, 0o600, 0o750, 0o600]);
  });

  it("keeps an execute bit that git is told to overlook", async () => {
    const repo = newRepo({ a: "a" });
    repo.sh("git config core.fileMode false; chmod 755 a");
    await repo.apply(await repo.deliver({ a: "A" }));
    expect(repo.modeOf("a")).toBe(0o755);
  });

  it("writes with the line-ending rules that arrive with the change", async () => {
    const repo = newRepo({ ".gitattributes": "# none\n" });
    await repo.apply(await repo.deliver({ ".gitattributes": "*.bat eol=crlf\n", "a.bat": "a\n" }));
    expect(repo.files()["a.bat"]).toBe("a\r\n");
  });

  it.each([
    ["input", "a\r\nb\r\n", "c\r\nb\r\n"],
    ["true", "a\nb\n", "c\nb\n"],
    ["true", "a\r\nb\r\n", "c\r\nb\r\n"],
  ])("with core.autocrlf=%s, keeps the endings of %j", async (autocrlf, before, after) => {
    const repo = newRepo({});
    repo.git("config", "core.autocrlf", autocrlf);
    repo.commit({ f: before });
    await repo.apply(await repo.deliver({ f: "c\nb\n" }));
    expect(repo.files().f).toBe(after);
  });

  it("takes no file of the project's for its own staging", async () => {
    const repo = newRepo({ ".planbound-apply/plan.json": "[]", ".planbound-apply-0123456789ab/plan.json": "[]" });
    const before = repo.files();
    await repo.apply(await repo.deliver({ a: "a" }));
    expect(repo.files()).toEqual({ ...before, a: "a" });
  });

  it("does not write through a hard link", async () => {
    const [repo, outside] = [newRepo({}), tempFolder()];
    writeFiles(outside, { a: "a" });
    fs.linkSync(`${outside}/a`, repo.path("a"));
    await repo.apply(await repo.deliver({ a: "A" }));
    expect([repo.files(), readFiles(outside)]).toEqual([{ a: "A" }, { a: "a" }]);
  });

  it("takes turns with another apply", async () => {
    const repo = newRepo({ a: lines(1, 9) });
    const runs = [await repo.deliver({ a: lines("x", 9) }), await repo.deliver({ a: lines(1, "y") })];
    await Promise.all(runs.map((run) => repo.apply(run)));
    expect(repo.files()).toEqual({ a: lines("x", "y") });
  });

  it("takes a failed run's batch only when told to", async () => {
    const repo = newRepo();
    const run = await repo.run([put("a.txt", "new")], { test: "false" });
    await expect(repo.apply(run)).rejects.toThrow("add --unverified");
    expect(await repo.apply(run, { unverified: true })).toMatchObject({ written: ["a.txt"], tested: false });
  });

  it("refuses a run that wrote nothing, and one from another repository", async () => {
    const repo = newRepo();
    const run = await repo.deliver({ b: "b" });
    await expect(repo.apply({ ...run, tree: null })).rejects.toThrow("wrote nothing to apply");
    await expect(newRepo().apply(run)).rejects.toThrow("does not hold the trees of run");
  });
});

describe("apply to a branch", () => {
  const BRANCH = { branch: "result" };

  it("commits the change alone, and publishes no uncommitted work", async () => {
    const repo = newRepo({ a: lines(1, 9) });
    repo.write({ a: lines(1, "private"), notes: "private" });
    const run = await repo.deliver({ a: lines("run", "private") });
    expect(await repo.apply(run, BRANCH)).toMatchObject({ branch: "result", written: ["a"], tested: false });
    expect(repo.filesOf("result")).toEqual({ a: lines("run", 9) });
    expect(repo.git("log", "--format=%an: %s", "result")).toBe("User: Summary\nUser: Commit");
    expect(repo.files()).toEqual({ a: lines(1, "private"), notes: "private" });
    expect(repo.git("branch", "--show-current")).toBe("main");
  });

  it.each([
    ["edits an untracked file", { notes: "private\nrun\n" }, "notes"],
    ["renames an untracked file", { notes: null, moved: "private\n" }, "moved"],
    ["adjoins uncommitted lines in a union-merged file", { log: "1\nprivate\nrun\n" }, "log"],
  ])("makes no branch for a change that %s", async (_name, changes, path) => {
    const repo = newRepo({ ".gitattributes": "log merge=union\n", log: "1\n" });
    repo.git("config", "merge.renames", "false");
    repo.write({ notes: "private\n", log: "1\nprivate\n" });
    await expectConflict(repo, await repo.deliver(changes), [path], "Apply it without --branch.", BRANCH);
    expect(repo.git("branch")).toBe("* main");
  });

  it("refuses a name that is invalid or taken", async () => {
    const repo = newRepo();
    const run = await repo.deliver({ b: "b" });
    for (const branch of ["", "-x", "HEAD", "@", "a..b"]) {
      await expect(repo.apply(run, { branch })).rejects.toThrow("is not a valid branch name");
    }
    await expect(repo.apply(run, { branch: "main" })).rejects.toThrow("The branch main exists.");
    await expect(repo.apply(run, { branch: "main/x" })).rejects.toThrow("Cannot make the branch main/x.");
  });

  it("refuses an unborn branch", async () => {
    const repo = newRepo(null);
    await expect(repo.apply(await repo.deliver({ a: "a" }), BRANCH)).rejects.toThrow("no commit to branch from");
  });

  it("signs as Planbound for a user without an identity", async () => {
    const repo = newRepo();
    repo.git("config", "user.name", "");
    expect((await repo.apply(await repo.deliver({ b: "b" }), BRANCH)).tested).toBe(true);
    expect(repo.git("log", "-1", "--format=%an", "result")).toBe("Planbound");
  });
});
