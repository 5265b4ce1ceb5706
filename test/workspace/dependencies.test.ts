import fs from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { tempFolder, writeFiles } from "../support/files.ts";
import { NEVER_ABORTED, newRepo, readFiles, stubEnv } from "../support/repos.ts";

const PROJECT = { ".gitignore": "node_modules/\nvendor/\n", "package.json": "{}", "packages/lib/index.js": "old" };

function installedRepo(installed = {}, files = {}) {
  const repo = newRepo({ ...PROJECT, ...files });
  repo.write({ "node_modules/dep/index.js": "dep", ...installed });
  return repo;
}

/** Differs once the file has been copied again. */
const copyMarkOf = async (session) => {
  const dir = await session.sh("pwd");
  return fs.statSync(join(dir, "node_modules/dep/index.js"), { bigint: true }).ctimeNs;
};

describe("installed packages", () => {
  it("resolve workspace packages to the tested sources, from other packages too", async () => {
    const repo = installedRepo({
      "node_modules/lib": { link: "../packages/lib" },
      "node_modules/dep/index.js": 'module.exports = require("lib");',
    });
    const session = await repo.open();
    const tree = await session.treeWith({ "packages/lib/index.js": 'module.exports = "tested";' });
    expect(await session.sh(`"${process.execPath}" -p 'require("dep")'`, { tree })).toBe("tested");
  });

  it("have absolute links into the project aimed at the tested sources", async () => {
    const repo = installedRepo();
    const alias = join(tempFolder(), "alias");
    fs.symlinkSync(repo.root, alias);
    repo.write({
      "node_modules/direct": { link: repo.path("packages/lib") },
      "node_modules/aliased": { link: join(alias, "packages/lib") },
      "node_modules/inner": { link: repo.path("node_modules/dep") },
    });
    const session = await repo.open();
    const tree = await session.treeWith({ "packages/lib/index.js": "new" });
    const command = "cd node_modules; cat direct/index.js aliased/index.js; echo x > inner/index.js";
    expect(await session.sh(command, { tree })).toBe("newnew");
    expect(repo.files()["node_modules/dep/index.js"]).toBe("dep");
  });

  it("keep their links to folders beside the project", async () => {
    const repo = installedRepo({ "../sibling/index.js": "sibling", "node_modules/sibling": { link: "../../sibling" } });
    expect(await (await repo.open()).sh("cat node_modules/sibling/index.js")).toBe("sibling");
  });

  it("are copied for every manifest, once each, with their tools on the path", async () => {
    const repo = installedRepo(
      {
        "packages/lib/node_modules/x": "x",
        "vendor/bundle/y": "y",
        "node_modules/.bin/tool": { executable: "echo t" },
      },
      { "packages/lib/package.json": "{}", "composer.json": "{}", Gemfile: "" },
    );
    const output = await (await repo.open()).sh("tool; find vendor packages/lib/node_modules -type f");
    expect(output).toBe("t\nvendor/bundle/y\npackages/lib/node_modules/x");
  });

  it("are copied once for many jobs and sessions, while their caches are discarded", async () => {
    const repo = installedRepo({ "node_modules/.cache/users": "u" });
    const first = await repo.open();
    const mark = await copyMarkOf(first);
    await first.sh("mkdir node_modules/.vite; touch node_modules/.vite/x");
    await first.close();
    const second = await repo.open();
    expect(await second.sh("ls -A node_modules")).toBe("dep");
    expect(await copyMarkOf(second)).toBe(mark);
  });

  it.each([
    ["edits a package", "printf bad > node_modules/dep/index.js"],
    ["adds a package", "mkdir node_modules/extra"],
    ["deletes them", "rm -r node_modules"],
    ["locks a folder", "touch node_modules/dep/x; chmod 0 node_modules/dep"],
    ["adds a name that is not UTF-8", `touch "node_modules/$(printf '\\351')"`],
    ["puts a link in their place", "mv node_modules moved; ln -s moved node_modules"],
  ])("are restored after a test that %s", async (_name, command) => {
    const repo = installedRepo();
    const session = await repo.open();
    await session.sh(command);
    expect(readFiles(join(await session.sh("pwd"), "node_modules"))).toEqual({ "dep/index.js": "dep" });
    expect(readFiles(repo.path("node_modules"))).toEqual({ "dep/index.js": "dep" });
  });

  it.each([
    ["reinstalls", { "node_modules/dep/index.js": "DEP" }, "DEP"],
    ["removes them", { node_modules: null }, "none"],
  ])("follow a user who %s", async (_name, change, expected) => {
    const repo = installedRepo();
    const first = await repo.open();
    await first.sh("true");
    await first.close();
    repo.write(change);
    expect(await (await repo.open()).sh("cat node_modules/dep/index.js 2>/dev/null || echo none")).toBe(expected);
  });

  it("are copied from behind a link, which is no part of the run's tree", async () => {
    const [repo, shared] = [newRepo(PROJECT), tempFolder()];
    writeFiles(shared, { "dep/index.js": "dep" });
    repo.write({ node_modules: { link: shared } });
    const session = await repo.open();
    expect(session.base).toBe(repo.git("rev-parse", "HEAD^{tree}"));
    expect(await session.sh("cat node_modules/dep/index.js; rm -r node_modules/dep")).toBe("dep");
    expect(readFiles(shared)).toEqual({ "dep/index.js": "dep" });
    expect(await repo.apply(await repo.deliver({ a: "a" }))).toMatchObject({ written: ["a"], tested: true });
  });

  it("come from the tree where they are committed", async () => {
    const session = await newRepo({ "node_modules/a": "a", "node_modules/b": "b" }).open();
    expect(await session.sh("ls node_modules", { tree: await session.treeWith({ "node_modules/b": null }) })).toBe("a");
  });

  it("return after a tree that had a folder of that name", async () => {
    const session = await installedRepo().open();
    await session.sh("true");
    expect(await session.sh("ls node_modules", { tree: await session.treeWith({ "node_modules/x": "x" }) })).toBe("x");
    expect(await session.sh("ls node_modules")).toBe("dep");
  });

  it("are not taken from a file of that name", async () => {
    const repo = newRepo({ ".gitignore": "node_modules\n" });
    repo.write({ node_modules: "file" });
    expect(await (await repo.open()).sh("ls -A | xargs")).toBe(".git .gitignore");
  });
});

describe("a plain install as the setup", () => {
  /** Opens a session with a stand-in for npm. `installs` runs a job, and counts the installs so far. */
  async function withFakeNpm(files = {}, extra = "") {
    const [repo, bin] = [newRepo({ ...PROJECT, ...files }), tempFolder()];
    const script = `#!/bin/sh\necho >> ${bin}/log; mkdir -p node_modules; touch node_modules/dep; ${extra}`;
    writeFiles(bin, { npm: { executable: script } });
    stubEnv({ PATH: `${bin}${delimiter}${process.env.PATH}` });
    const session = await repo.open();
    return async (changes = {}, command = "true") => {
      // As in a run, a step that only reads comes between any two tests.
      const reading = { tree: session.base, setup: "npm ci", timeoutMs: 30_000, collect: [], onlyReads: true };
      await session.lend(reading, NEVER_ABORTED, async () => {});
      await session.sh(`test -f node_modules/dep && ${command}`, {
        setup: "npm ci",
        tree: await session.treeWith(changes),
      });
      return fs.readFileSync(join(bin, "log")).length;
    };
  }

  it("runs again only when a file that steers it changes", async () => {
    const installs = await withFakeNpm();
    expect(await installs()).toBe(1);
    expect(await installs({ "packages/lib/index.js": "new" })).toBe(1);
    expect(await installs({ "package-lock.json": "{}" })).toBe(2);
    expect(await installs({ "package-lock.json": "{}", "pnpm-workspace.yaml": "" })).toBe(3);
  });

  it("runs again after a test changes the packages", async () => {
    const installs = await withFakeNpm();
    await installs({}, "rm node_modules/dep");
    expect(await installs()).toBe(2);
  });

  it.each([
    ["leaves a build", {}, "touch built"],
    ["has an install script", { "package.json": '{"scripts":{"postinstall":"make"}}' }, ""],
    ["takes a local package", { "package.json": '{"dependencies":{"lib":"file:packages/lib"}}' }, ""],
  ])("runs every time if it %s", async (_name, files, extra) => {
    const installs = await withFakeNpm(files, extra);
    expect([await installs(), await installs()]).toEqual([1, 2]);
  });
});

describe("Python's sources", () => {
  const SITE = ".venv/lib/python3.12/site-packages";

  it.each([
    [
      "an installed copy",
      (root) => ({ [`${SITE}/a-1.dist-info/direct_url.json`]: `{"url":"${pathToFileURL(root)}/libs/my%20a"}` }),
    ],
    ["an editable install", (root) => ({ [`${SITE}/a.pth`]: `import site\n${root}/libs/my a/src\n/usr/lib\n` })],
  ])("come from the checkout, ahead of %s", async (_, installed) => {
    const repo = newRepo({ ".gitignore": ".venv\n", "libs/my a/src/a.py": "tested\n" });
    repo.write(installed(repo.root));
    stubEnv({ PYTHONPATH: undefined });
    const first = await (await repo.open()).sh('echo "$PYTHONPATH" | cut -d: -f1');
    expect([first.startsWith(repo.cacheDir), fs.readFileSync(join(first, "a.py"), "utf8")]).toEqual([true, "tested\n"]);
  });

  it("are not installed by Poetry into the user's active environment", async () => {
    const repo = newRepo({ "poetry.lock": "" });
    stubEnv({ VIRTUAL_ENV: "/theirs" });
    expect(await (await repo.open()).sh('echo "[$VIRTUAL_ENV]"')).toBe("[]");
  });
});

it("gives the tests the ignored files that copy names, and delivers neither those nor an ignored lockfile", async () => {
  const repo = newRepo({ ".gitignore": "generated.js\nCargo.lock\n", "Cargo.toml": "1" });
  repo.write({ "generated.js": "made" });
  const settings = { copy: ["generated.js"], test: "test -f generated.js", lock: "echo 2 >Cargo.lock" };
  expect(await repo.run([{ path: "Cargo.toml", content: "2" }], settings)).toMatchObject({
    tests: "passed",
    changed: ["Cargo.toml"],
  });
});
