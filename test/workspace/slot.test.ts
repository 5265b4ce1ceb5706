import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { gitWorkspace } from "../../src/index.ts";
import { tempFolder } from "../support/files.ts";
import { NEVER_ABORTED, newRepo, readFiles, repoAt, stubEnv } from "../support/repos.ts";
import { put } from "../support/runs.ts";

describe("a scratch checkout", () => {
  it("is private, has the project's name, and serves the next session too", async () => {
    const repo = newRepo();
    const first = await repo.open();
    const dir = await first.sh("pwd");
    await first.close();
    expect(dir).toBe(join(repo.cacheDir, fs.readdirSync(repo.cacheDir)[0], "1/checkout/project"));
    expect(fs.statSync(repo.cacheDir).mode & 0o777).toBe(0o700);
    expect(await (await repo.open()).sh("pwd")).toBe(dir);
  });

  it("is under XDG_CACHE_HOME by default", async () => {
    const [repo, cacheHome] = [newRepo(), tempFolder()];
    stubEnv({ XDG_CACHE_HOME: cacheHome });
    await repo.run([put("b", "b")], { workspace: gitWorkspace(repo.root) });
    expect(fs.readdirSync(cacheHome)).toEqual(["planbound"]);
  });

  it.each([
    ["leaves untracked and ignored litter", "mkdir -p new/deep; touch new/deep/x x.log src/y"],
    ["edits and deletes files", "printf b > src/a; rm run"],
    ["changes modes", "chmod -x run; chmod +x src/a"],
    [
      "hides its edits from git",
      "git update-index --assume-unchanged src/a; printf b > src/a; echo '*' > src/.gitignore",
    ],
    ["commits on a branch", "git checkout -qb x; echo b > src/a; git commit -qam x"],
    ["deletes .git", "rm -rf .git"],
    ["makes repositories", "git init -q src; git init -q nested"],
    ["leaves a pipe", "mkfifo src/pipe"],
    ["leaves a name that is not UTF-8", `touch "src/$(printf '\\351')"`],
    ["locks folders", "mkdir -p x/y; touch x/y/z src/z; chmod 0 x/y x; chmod 500 src .git ."],
    ["swaps a file and a folder", "rm -r run src; mkdir run; touch run/x src"],
    ["puts a link in a folder's place", "mv src moved; ln -s moved src"],
    ["deletes the checkout", 'rm -rf "$PWD"'],
    ["leaves packages beside the checkout", "mkdir ../node_modules"],
  ])("is clean again after a command that %s", async (_name, command) => {
    const repo = newRepo({ ".gitignore": "*.log\n", "src/a": "a", run: { executable: "" } });
    repo.git("config", "core.fileMode", "false");
    const session = await repo.open();
    await session.sh(command);
    const check = "test -x run && test ! -x src/a && touch src/w && rm src/w && cat src/a && git status --porcelain";
    const listing = "find .. -name .git -path ../project/.git -prune -o -print | LC_ALL=C sort | xargs";
    expect(await session.sh(`${check} && git log --format=%s && ${listing}`)).toBe(
      "aPlanbound\n.. ../project ../project/.gitignore ../project/run ../project/src ../project/src/a",
    );
  });

  it("does not follow a link that a command left in its place", async () => {
    const [repo, other] = [newRepo(), newRepo({ precious: "p" })];
    const session = await repo.open();
    await session.sh(`rm -rf "$PWD"; ln -s ${other.root} "$PWD"`);
    expect(await session.sh("ls")).toBe("a.txt");
    expect(other.files()).toEqual({ precious: "p" });
  });

  it("empties a nested repository's folder", async () => {
    const repo = newRepo();
    repo.sh("git init -q nested; git -C nested commit -q --allow-empty -m x");
    const session = await repo.open();
    expect(session.warnings).toHaveLength(1);
    await session.sh("touch nested/litter");
    expect(await session.sh("find nested")).toBe("nested");
  });

  it.each(["index.lock", "index", "attributes.json", "packages.json"])("recovers from a damaged %s", async (name) => {
    const session = await newRepo().open();
    const dir = await session.sh("echo x > a.txt; pwd");
    fs.writeFileSync(join(dirname(dirname(dir)), name), "{");
    expect(await session.sh("cat a.txt")).toBe("a");
  });

  it("follows a change of line-ending rules in files that did not change", async () => {
    const repo = newRepo();
    const session = await repo.open();
    const tree = await session.treeWith({ ".gitattributes": "a.txt eol=crlf\n" });
    const dir = await session.sh("pwd");
    // An index from well after the checkout makes git trust that the file needs no writing.
    fs.utimesSync(join(dirname(dirname(dir)), "index"), 4e9, 4e9);
    await session.sh("true", { tree });
    expect(readFiles(dir)["a.txt"]).toBe("a\r\n");
  });

  it("is never shared by runs at the same time", async () => {
    const repo = newRepo();
    const sessions = await Promise.all([1, 2, 3, 4].map(() => repo.open()));
    const outputs = await Promise.all(
      sessions.map(async (session, n) =>
        session.sh("cat a.txt", { tree: await session.treeWith({ "a.txt": `${n}` }) }),
      ),
    );
    expect(outputs).toEqual(["0", "1", "2", "3"]);
    expect(new Set(await Promise.all(sessions.map(({ sh }) => sh("pwd")))).size).toBe(4);
  });

  it("gives one session's jobs turns, and carries on after one that throws", async () => {
    const session = await newRepo().open();
    const jobs = [session.sh("touch x; sleep 0.1; ls"), session.sh("ls", { tree: "1".repeat(40) }), session.sh("ls")];
    const results = await Promise.allSettled(jobs);
    expect(results.map(({ value, status }) => value ?? status)).toEqual(["a.txt\nx", "rejected", "a.txt"]);
  });

  it("works through a cache folder that is a link", async () => {
    const link = join(tempFolder(), "link");
    fs.symlinkSync(tempFolder(), link);
    expect(await (await repoAt(newRepo().root, link).open()).sh("cat a.txt")).toBe("a");
  });
});

describe("a setup command", () => {
  it("runs before each job, but not twice after prepare", async () => {
    const log = join(tempFolder(), "log");
    const setup = `echo ran >> ${log}; echo built > out`;
    const session = await newRepo().open();
    expect(await session.prepare({ tree: session.base, setup, timeoutMs: 30_000 }, NEVER_ABORTED)).toBeNull();
    expect(await session.sh(`cat out ${log}`, { setup })).toBe("built\nran");
    expect(await session.sh(`cat out ${log}`, { setup })).toBe("built\nran\nran");
  });

  it("cannot change the files that are tested", async () => {
    const session = await newRepo({ a: "a", b: "b" }).open();
    expect(await session.sh("cat a b", { setup: "printf x > a; rm b" })).toBe("ab");
  });

  it("stops the job when it fails", async () => {
    const session = await newRepo().open();
    expect(await session.job("echo tested", { setup: "echo broken; exit 3" })).toEqual({
      exitCode: 3,
      output: "The setup command failed.\nbroken\n",
      files: new Map(),
    });
  });
});

describe("a lock command", () => {
  it("brings back the plain files asked for, with their stored line endings", async () => {
    const session = await newRepo({ ".gitattributes": "* text=auto\n", same: "s", file: "f" }).open();
    const collect = ["-made", "same", "missing", "link", "file/beneath", "linked/same"];
    const command = "printf 'x\\r\\n' > ./-made; touch other; ln -s same link; ln -s . linked";
    const { files } = await session.job(command, { collect });
    expect(Object.fromEntries(files)).toEqual({ "-made": Buffer.from("x\n"), same: Buffer.from("s") });
  });

  it("regenerates a planned manifest's lockfile, and nothing else", async () => {
    const repo = newRepo({ "package.json": "{}", "package-lock.json": "old" });
    const run = await repo.run([put("package.json", '{"a":1}')], {
      lock: "cp package.json package-lock.json; touch x",
    });
    expect(repo.filesOf(run.tree)).toEqual({ "package.json": '{"a":1}', "package-lock.json": '{"a":1}' });
  });
});
