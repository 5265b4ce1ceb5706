import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { applyRun, gitWorkspace, runWorkflow, scripted } from "../../src/index.ts";
import { hashNameOf, ObjectStore } from "../../src/objects/store.ts";
import { writeTree } from "../../src/objects/tree.ts";
import { MODE } from "../../src/review/paths.ts";
import { tempFolder, writeFiles } from "./files.ts";
import { plan, proposal } from "./runs.ts";

// Throw-away repositories.

export const NEVER_ABORTED = new AbortController().signal;

/** Sets variables until the test ends. */
export function stubEnv(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

/** All that is in a folder but its ".git". An empty folder is listed with a closing slash. */
export function readFiles(dir, prefix = "") {
  const files = {};
  for (const entry of fs.readdirSync(join(dir, prefix), { withFileTypes: true })) {
    const path = prefix + entry.name;
    if (path === ".git") continue;
    if (entry.isSymbolicLink()) files[path] = { link: fs.readlinkSync(join(dir, path)) };
    else if (!entry.isDirectory()) files[path] = fs.readFileSync(join(dir, path), "utf8");
    else if (fs.readdirSync(join(dir, path)).length === 0) files[`${path}/`] = "";
    else Object.assign(files, readFiles(dir, `${path}/`));
  }
  return files;
}

/** Helpers for a checkout that exists already. */
export function repoAt(root, cacheDir = join(tempFolder(), "cache")) {
  const env = { ...process.env };
  const exec = (program, args) => execFileSync(program, args, { cwd: root, env, encoding: "utf8", stdio: "pipe" });
  const repo = {
    root,
    cacheDir,
    path: (path) => join(root, path),
    git: (...args) => exec("git", args).trimEnd(),
    sh: (script) => exec("sh", ["-ec", script]).trimEnd(),
    write: (files) => writeFiles(root, files),
    files: () => readFiles(root),
    modeOf: (path) => fs.lstatSync(join(root, path)).mode & 0o777,
    commit(files = {}) {
      repo.write(files);
      repo.sh("git add -A; git commit -q --allow-empty -m Commit");
    },
    /** The stored text of each file in a tree. */
    filesOf(tree) {
      const paths = repo.git("ls-tree", "-r", "-z", "--name-only", tree).split("\0").slice(0, -1);
      return Object.fromEntries(paths.map((path) => [path, exec("git", ["cat-file", "blob", `${tree}:${path}`])]));
    },
    open: () => openSession(repo),
    /** What a run would start from. */
    seen: async () => repo.filesOf((await repo.open()).base),
    /** Stands in for a successful run that made these changes, whether or not the rules would pass them. */
    async deliver(files) {
      const { base, treeWith } = await repo.open();
      const tree = await treeWith(files);
      return {
        id: "run",
        task: "Task",
        status: "succeeded",
        tests: "passed",
        summary: "Summary",
        writtenTree: null,
        base,
        tree,
      };
    },
    apply: (run, options) => applyRun(root, run, options),
    /** A whole run, whose plan is the batch's own paths. */
    run(changes, options) {
      const script = { planner: [plan(changes.map(({ path }) => path))], coder: [proposal(...changes)] };
      const workspace = gitWorkspace(root, { cacheDir });
      return runWorkflow({ task: "Make the change", model: scripted(script), workspace, test: "true", ...options });
    },
  };
  return repo;
}

/** A repository with these files committed, or with no commit for null. The machine's git settings do not reach it. */
export function newRepo(files = { "a.txt": "a\n" }, { hash = "sha1" } = {}) {
  const home = tempFolder();
  writeFiles(home, { gitconfig: "[user]\nname = User\nemail = user@example.com\n[gc]\nauto = 0\n" });
  stubEnv({ GIT_CONFIG_GLOBAL: join(home, "gitconfig"), GIT_CONFIG_NOSYSTEM: "1", XDG_CONFIG_HOME: home });
  fs.mkdirSync(join(home, "project"));
  const repo = repoAt(join(home, "project"), join(home, "cache"));
  repo.git("init", "-q", "--template=", "--initial-branch=main", `--object-format=${hash}`);
  if (files) repo.commit(files);
  return repo;
}

async function openSession({ root, cacheDir }) {
  const session = await gitWorkspace(root, { cacheDir }).open();
  onTestFinished(session.close);
  await session.confine({ env: process.env, sandbox: false });
  const job = (command, options) =>
    session.run(
      { tree: session.base, command, setup: null, timeoutMs: 30_000, collect: [], ...options },
      NEVER_ABORTED,
    );
  return {
    ...session,
    job,
    /** The output of a command that must succeed. */
    async sh(command, options) {
      const { exitCode, output } = await job(command, options);
      if (exitCode !== 0) throw new Error(`"${command}" exited with ${exitCode}: ${output}`);
      return output.trimEnd();
    },
    /** Stores the base with these files changed. */
    async treeWith(files) {
      const objects = new ObjectStore(hashNameOf(session.base), session.read);
      const entryOf = (file) => {
        if (typeof file === "string") return { mode: MODE.file, id: objects.putText(file) };
        return { mode: file.link ? MODE.symlink : MODE.executable, id: objects.putText(file.link ?? file.executable) };
      };
      const changes = Object.entries(files).map(([path, file]) => ({
        path,
        after: file === null ? null : entryOf(file),
      }));
      const tree = await writeTree(objects, session.base, changes);
      await session.keep("run", tree, objects.touched, []);
      return tree;
    },
  };
}
