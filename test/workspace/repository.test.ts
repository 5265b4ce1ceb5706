import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { diffRun } from "../../src/runtime/deliver.ts";
import { tempFolder } from "../support/files.ts";
import { newRepo, readFiles, repoAt, stubEnv } from "../support/repos.ts";
import { edit, put } from "../support/runs.ts";

const CHANGE = [put("a.txt", "new\n")];
const CHECK = { test: "grep -q new a.txt && git diff --quiet HEAD && git log >/dev/null" };

/** The git folder, but for what Planbound adds to it. */
const gitStateOf = (repo, gitDir = ".git") =>
  repo.sh(`cd ${gitDir}; find . -type f ! -path '*/objects/*' ! -path '*/planbound/*' -exec cksum {} + | sort`);

describe("a run", () => {
  it("leaves the files, index, HEAD, stash and branches as they were, whatever its tests do with git", async () => {
    const repo = newRepo({ "a.txt": "a\n", b: "b" });
    repo.sh("git branch other; echo s > b; git stash -q; echo staged > b; git add b; echo edited > b; echo u > u");
    const stateOf = () => [repo.files(), gitStateOf(repo), repo.git("log", "--all", "--oneline")];
    const before = stateOf();
    const test = `git stash pop; git branch -D other; git config user.name X; echo x > b; git commit -qam x &&
      git checkout -qb main && git gc -q --prune=now`;
    expect(await repo.run(CHANGE, { test })).toMatchObject({ status: "succeeded", tests: "passed" });
    expect(stateOf()).toEqual(before);
    expect(repo.git("fsck", "--no-dangling")).toBe("");
  });

  it("fires no hook, and nor does applying it", async () => {
    const repo = newRepo();
    const log = join(tempFolder(), "log");
    const hook = { executable: `#!/bin/sh\necho "$0" >> ${log}\n` };
    const names = ["post-index-change", "reference-transaction", "post-checkout", "pre-commit", "post-commit", "watch"];
    repo.write(Object.fromEntries(names.map((name) => [`.git/hooks/${name}`, hook])));
    repo.git("config", "core.fsmonitor", repo.path(".git/hooks/watch"));
    const run = await repo.run(CHANGE);
    await repo.apply(run, { branch: "result" });
    await repo.apply(run);
    expect(fs.existsSync(log)).toBe(false);
    repo.git("branch", "control");
    expect(fs.readFileSync(log, "utf8")).toContain("reference-transaction");
  });

  it("ignores the git variables of a hook that started it", async () => {
    const [repo, other] = [newRepo(), newRepo({ other: "o" })];
    const before = [other.files(), gitStateOf(other)];
    stubEnv({
      GIT_DIR: other.path(".git"),
      GIT_WORK_TREE: other.root,
      GIT_INDEX_FILE: other.path(".git/index"),
      GIT_OBJECT_DIRECTORY: other.path(".git/objects"),
      GIT_LITERAL_PATHSPECS: "1",
    });
    await repo.apply(await repo.run(CHANGE, { test: "touch litter && git add -A" }));
    expect(repo.files()).toEqual({ "a.txt": "new\n" });
    expect([other.files(), gitStateOf(other)]).toEqual(before);
  });

  it("can be applied after garbage collection", async () => {
    const repo = newRepo();
    repo.write({ untracked: "u" });
    const run = await repo.run(CHANGE);
    repo.write({ untracked: null });
    repo.git("gc", "-q", "--prune=now");
    await repo.apply(run);
    expect(repo.files()).toEqual({ "a.txt": "new\n" });
  });

  it.each(["sha1", "sha256"])("stores a large batch in a %s repository", async (hash) => {
    const repo = newRepo({}, { hash });
    const files = Object.fromEntries(Array.from({ length: 120 }, (_, n) => [`d${n % 7}/${n}`, "x".repeat(n * 40)]));
    await repo.apply(await repo.deliver(files));
    expect(repo.files()).toEqual(files);
    expect(repo.git("fsck", "--no-dangling")).toBe("");
  });

  it("carries odd file names from the batch to the tests and the user's files", async () => {
    const names = ["a b", "line\nbreak", `"double" 'single'`, "-rf", "app/[id]/p", "日本語é", "*", ":(top)x", "tab\t"];
    const repo = newRepo({ ...Object.fromEntries(names.map((name) => [name, "old"])), "app/i/p": "bystander" });
    const changes = names.map((name) => put(name, "new"));
    const run = await repo.run(changes, { test: "! grep -r old . --exclude-dir=.git" });
    expect(await repo.apply(run)).toMatchObject({ written: names.toSorted(), tested: true });
    expect(repo.files()).toEqual({ ...Object.fromEntries(names.map((name) => [name, "new"])), "app/i/p": "bystander" });
  });

  it("keeps a neighbour whose name is not UTF-8", async () => {
    const repo = newRepo();
    const name = `"$(printf 'caf\\351')"`;
    repo.sh(`mkdir ${name}; echo kept > ${name}/${name}`);
    const run = await repo.run(CHANGE, { test: `grep -q kept ${name}/${name}` });
    expect(await repo.apply(run)).toMatchObject({ written: ["a.txt"], tested: true });
    expect(repo.sh(`cat ${name}/${name}`)).toBe("kept");
  });

  it("fails rather than write a file that is stored through a filter", async () => {
    const repo = newRepo({ ".gitattributes": "*.bin filter=lfs\n", "x.bin": "pointer" });
    const run = await repo.run([put("x.bin", "content")]);
    expect(run).toMatchObject({ status: "failed", tree: null });
    expect(run.reason).toContain("x.bin is stored through a git filter such as LFS.");
  });

  it("tests other filtered files as the user sees them", async () => {
    const repo = newRepo({ ".gitattributes": "*.enc filter=rot\n" });
    for (const way of ["clean", "smudge"]) repo.git("config", `filter.rot.${way}`, "tr a-mn-z n-za-m");
    repo.commit({ "x.enc": "plain" });
    const session = await repo.open();
    expect(repo.filesOf(session.base)["x.enc"]).toBe("cynva");
    expect(await session.sh("cat x.enc")).toBe("plain");
  });

  it.each([
    ["core.autocrlf", "git config core.autocrlf true; git config core.safecrlf true"],
    ["an eol attribute", "echo '*.txt eol=crlf' > .gitattributes"],
  ])("stores LF, and tests and applies CRLF, under %s", async (_name, configure) => {
    const repo = newRepo({});
    repo.sh(configure);
    repo.commit({ "a.txt": "one\r\ntwo\r\n" });
    const run = await repo.run([edit("a.txt", ["one\ntwo", "one\n2"])], { test: "test $(wc -c < a.txt) -eq 8" });
    expect(repo.filesOf(run.tree)["a.txt"]).toBe("one\n2\n");
    await repo.apply(run);
    expect(repo.files()["a.txt"]).toBe("one\r\n2\r\n");
  });

  it("gives a patch that git applies", async () => {
    const repo = newRepo({ "é.txt": "a\n", old: "same\n" });
    const run = await repo.deliver({ "é.txt": "b\n", old: null, moved: "same\n", binary: "\0\x01" });
    const patch = join(tempFolder(), "patch");
    fs.writeFileSync(patch, await diffRun(repo.root, run));
    repo.git("apply", patch);
    expect(repo.files()).toEqual({ "é.txt": "b\n", moved: "same\n", binary: "\0\x01" });
  });
});

describe("a run and its apply work in", () => {
  const inNewFolder = (make) => () => {
    const origin = newRepo();
    origin.commit({ "a.txt": "second\n" });
    const repo = repoAt(join(tempFolder(), "a copy"));
    make(origin, repo.root);
    return repo;
  };

  it.each([
    ["a SHA-256 repository", () => newRepo(undefined, { hash: "sha256" })],
    ["an unborn branch", () => newRepo(null)],
    ["a linked worktree", inNewFolder((origin, dir) => origin.git("worktree", "add", "-q", "--detach", dir))],
    ["a shallow clone", inNewFolder((origin, dir) => origin.git("clone", "--depth=1", `file://${origin.root}`, dir))],
    ["a clone that borrows objects", inNewFolder((origin, dir) => origin.git("clone", "--shared", ".", dir))],
  ])("%s", async (_name, make) => {
    const repo = make();
    const run = await repo.run(CHANGE, CHECK);
    repo.write({ later: "l" });
    expect(await repo.apply(run)).toMatchObject({ written: ["a.txt"] });
    expect(repo.files()).toEqual({ "a.txt": "new\n", later: "l" });
  });
});

describe("a submodule", () => {
  function withSubmodule() {
    const [library, repo] = [newRepo(), newRepo()];
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib");
    repo.commit();
    return repo;
  }

  it("is announced, and its files and index stay as they are", async () => {
    const repo = withSubmodule();
    repo.write({ "lib/dirty": "d" });
    fs.utimesSync(repo.path("lib/a.txt"), 1e9, 1e9);
    const before = gitStateOf(repo);
    expect((await repo.open()).warnings).toEqual([expect.stringContaining("are empty where the tests run")]);
    await repo.apply(await repo.run(CHANGE));
    expect(gitStateOf(repo)).toBe(before);
    expect(readFiles(repo.path("lib"))).toEqual({ "a.txt": "a\n", dirty: "d" });
  });

  it("can be a run's own repository", async () => {
    const repo = withSubmodule();
    const library = repoAt(repo.path("lib"));
    const run = await library.run(CHANGE, CHECK);
    library.write({ later: "l" });
    await library.apply(run);
    expect(library.files()).toEqual({ "a.txt": "new\n", later: "l" });
  });
});
