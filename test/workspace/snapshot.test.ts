import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { gitWorkspace, Refusal } from "../../src/index.ts";
import { tempFolder } from "../support/files.ts";
import { newRepo, repoAt, stubEnv } from "../support/repos.ts";

describe("what a run sees", () => {
  it("includes edits, staged files, untracked files and deletions, but no ignored file", async () => {
    const repo = newRepo({ ".gitignore": "*.log\n", edited: "1", staged: "1", deleted: "1" });
    repo.write({ staged: "2", "forced.log": "f", intended: "i" });
    repo.sh("git add staged; git add -f forced.log; git add -N intended");
    repo.write({ edited: "2", staged: "3", deleted: null, "new/file": "n", "other.log": "o" });
    expect(await repo.seen()).toEqual({
      ".gitignore": "*.log\n",
      edited: "2",
      staged: "3",
      "forced.log": "f",
      intended: "i",
      "new/file": "n",
    });
  });

  it.each([["--assume-unchanged"], ["--skip-worktree"], ["--assume-unchanged", "--skip-worktree"]])(
    "includes an edit hidden by %s, and leaves the flag set (%#)",
    async (...flags) => {
      const repo = newRepo({ "é.txt": "old" });
      for (const flag of flags) repo.git("update-index", flag, "é.txt");
      repo.write({ "é.txt": "edited" });
      const before = repo.git("ls-files", "-v");
      expect(await repo.seen()).toEqual({ "é.txt": "edited" });
      expect(repo.git("ls-files", "-v")).toBe(before);
    },
  );

  it("includes a hidden edit to a file whose name is not UTF-8", async () => {
    const repo = newRepo({});
    const name = `"$(printf 'caf\\351')"`;
    repo.sh(`echo old > ${name}; git add -A; git update-index --assume-unchanged ${name}; echo edited > ${name}`);
    expect(await (await repo.open()).sh(`cat ${name}`)).toBe("edited");
  });

  it("includes an edit of the same size, made in the second that the index was written", async () => {
    const repo = newRepo({});
    const backdate = (path) => fs.utimesSync(repo.path(path), 1e9, 1e9);
    repo.git("config", "core.checkStat", "minimal");
    repo.write({ a: "old" });
    backdate("a");
    repo.git("add", "a");
    repo.write({ a: "new" });
    backdate("a");
    backdate(".git/index");
    expect(await repo.seen()).toEqual({ a: "new" });
  });

  it("keeps the files outside a sparse checkout, and has them where commands run", async () => {
    const repo = newRepo({ "in/a": "a", "out/b": "b", "gone/c": "c" });
    repo.git("sparse-checkout", "set", "--sparse-index", "in");
    repo.write({ "in/a": "edited", "extra/d": "d" });
    const session = await repo.open();
    expect(repo.filesOf(session.base)).toEqual({ "in/a": "edited", "out/b": "b", "gone/c": "c", "extra/d": "d" });
    expect(await session.sh("cat in/a out/b")).toBe("editedb");
  });

  it("takes a file that stands where a skipped file's folder was", async () => {
    const repo = newRepo({ "d/a": "a" });
    repo.git("update-index", "--skip-worktree", "d/a");
    repo.write({ d: null });
    repo.write({ d: "file" });
    expect(await repo.seen()).toEqual({ d: "file" });
  });

  it("starts from the files of an unborn branch, or from none", async () => {
    const repo = newRepo(null);
    expect(await repo.seen()).toEqual({});
    repo.write({ a: "a" });
    expect(await repo.seen()).toEqual({ a: "a" });
    expect(fs.existsSync(repo.path(".git/index"))).toBe(false);
  });

  it("leaves out a nested repository that has no commits", async () => {
    const repo = newRepo();
    repo.write({ "[nested]/x": "x", n: "n" });
    repo.git("init", "-q", "[nested]");
    expect(await repo.seen()).toEqual({ "a.txt": "a\n", n: "n" });
  });

  it("is the whole checkout, from any folder in it", async () => {
    const repo = newRepo({ a: "a", "deep/b": "b" });
    expect(await repoAt(repo.path("deep")).open()).toMatchObject({ base: repo.git("rev-parse", "HEAD^{tree}") });
  });

  it("is a linked worktree's own files", async () => {
    const repo = newRepo();
    const linked = repoAt(join(tempFolder(), "linked"));
    repo.git("worktree", "add", "-q", linked.root);
    linked.write({ "a.txt": "linked" });
    repo.write({ "a.txt": "main" });
    expect(await linked.seen()).toEqual({ "a.txt": "linked" });
  });

  it("is the stored content, whatever replacement refs say", async () => {
    const repo = newRepo({ a: "real", b: "substitute" });
    repo.git("replace", "HEAD:a", "HEAD:b");
    const [object] = await (await repo.open()).read([repo.git("rev-parse", "HEAD:a")]);
    expect(Buffer.from(object.bytes).toString()).toBe("real");
  });

  it("names the lockfiles and reads the configuration", async () => {
    const repo = newRepo({ "planbound.yaml": "test: x", "yarn.lock": "", "rust/Cargo.lock": "", "not-yarn.lock": "" });
    const { lockfiles, configs, warnings } = await repo.open();
    expect(lockfiles).toEqual(["rust/Cargo.lock", "yarn.lock"]);
    expect(configs).toEqual(new Map([["planbound.yaml", Buffer.from("test: x")]]));
    expect(warnings).toEqual([]);
  });
});

describe("a run refuses to start", () => {
  function divergedRepo() {
    const repo = newRepo({ a: "base\n" });
    repo.sh("git checkout -qb other; echo other > a; git commit -qam other");
    repo.sh("git checkout -q main; echo main > a; git commit -qam main");
    return repo;
  }

  it.each([
    ["merge", "git merge other"],
    ["rebase", "git rebase other"],
    ["cherry-pick", "git cherry-pick other"],
    ["revert", "git revert --no-edit other"],
    ["am", "git format-patch -1 --stdout other | git am"],
  ])("halfway through a git %s", async (name, command) => {
    const repo = divergedRepo();
    repo.sh(`${command} || true`);
    await expect(repo.open()).rejects.toEqual(
      new Refusal(`A git ${name} is in progress. Finish it, or run "git ${name} --abort", and try again.`),
    );
  });

  it("on a conflict that a stash left", async () => {
    const repo = divergedRepo();
    repo.sh("echo stashed > a; git stash -q; git checkout -q other; git stash pop || true");
    await expect(repo.open()).rejects.toEqual(
      new Refusal('a has an unresolved merge conflict. Resolve it and "git add" it.'),
    );
  });

  it("outside a repository", async () => {
    const dir = tempFolder();
    stubEnv({ GIT_CEILING_DIRECTORIES: join(dir, "..") });
    await expect(repoAt(dir).open()).rejects.toThrow(`${dir} is not in a git repository.`);
  });

  it("in a bare repository", async () => {
    const bare = repoAt(tempFolder());
    bare.git("init", "-q", "--bare");
    await expect(bare.open()).rejects.toThrow(`Git finds no checkout at ${bare.root}.`);
  });

  it("in a repository with a line break in its path", async () => {
    const repo = newRepo();
    repo.git("init", "-q", "two\nlines");
    await expect(repoAt(repo.path("two\nlines")).open()).rejects.toThrow("no line break in its own path");
  });

  it("without git", async () => {
    const repo = newRepo();
    stubEnv({ PATH: tempFolder() });
    await expect(repo.open()).rejects.toThrow("Cannot start git");
  });

  it("when a filter cannot read a file", async () => {
    const repo = newRepo({ ".gitattributes": "*.bin filter=broken\n" });
    repo.sh("git config filter.broken.clean false; git config filter.broken.required true; echo x > x.bin");
    await expect(repo.open()).rejects.toThrow(/^Git cannot read all of the checkout.*x\.bin/s);
  });

  it("when the git folder takes no new object", async () => {
    const repo = newRepo();
    // A file in the place of the object's folder stops root too, which permissions would not.
    repo.sh(
      "until echo 1 >> new; at=.git/objects/$(git hash-object new | cut -c1-2); [ ! -e $at ]; do :; done; touch $at",
    );
    await expect(repo.open()).rejects.toThrow(/^Git cannot store a snapshot.*git folder/);
  });

  it("when the configuration cannot be read", async () => {
    const repo = newRepo({ "planbound.yaml": { link: "nowhere" } });
    await expect(repo.open()).rejects.toThrow("Cannot read planbound.yaml");
  });

  it("with its cache inside the project", async () => {
    const repo = newRepo();
    stubEnv({ XDG_CACHE_HOME: repo.path(".cache") });
    await expect(gitWorkspace(repo.root).open()).rejects.toThrow("is inside the project");
    expect(repo.files()).toEqual({ "a.txt": "a\n" });
  });

  it("with a cache that cannot be made", async () => {
    const [repo, other] = [newRepo(), newRepo()];
    await expect(repoAt(repo.root, other.path("a.txt")).open()).rejects.toThrow("Cannot make the cache");
  });
});
