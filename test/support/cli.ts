import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { durableJournal } from "../../src/journal/durable.ts";
import { tempFolder, writeFiles } from "./files.ts";
import { emptyPlace } from "./mock-place.ts";

export const ROOT = join(import.meta.dirname, "../..");
const COVERAGE = process.env.NODE_V8_COVERAGE ?? "";
/** The bundle that ships, except where coverage is measured, which needs the same files as the tests import. */
export const MAIN = join(ROOT, COVERAGE ? "dist" : "dist/bundle", "cli/main.js");

/** A committed repository, and the built command aimed at it. */
export function project(files, PATH = process.env.PATH) {
  const home = tempFolder();
  const dir = join(home, "project");
  const env = { PATH, HOME: home, NODE_V8_COVERAGE: COVERAGE };
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const git = (...args) =>
    execFileSync("git", [...identity, ...args], { cwd: dir, env, encoding: "utf8", stdio: "pipe" });
  fs.mkdirSync(dir);
  writeFiles(dir, files);
  git("init", "-qb", "main");
  git("add", "-A");
  git("commit", "-qm", "Start", "--allow-empty");

  function planbound(args, options = {}) {
    const { status, stdout, stderr } = spawnSync(process.execPath, [MAIN, ...args], {
      cwd: dir,
      env,
      encoding: "utf8",
      ...options,
    });
    return { code: status, stdout, stderr, json: args.includes("--json") ? JSON.parse(stdout) : undefined };
  }
  /** Saves a file outside the repository, and gives its path. */
  function save(name, content) {
    writeFiles(home, {
      [name]: typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    });
    return join(home, name);
  }
  return { home, dir, env, git, planbound, save, read: (path) => fs.readFileSync(join(dir, path), "utf8") };
}

/** The same, for a user whose PATH holds a few tools and `programs`, and so no agent of whoever runs the tests. */
export function bareProject(files, programs = {}) {
  const { bin, remove } = emptyPlace();
  onTestFinished(remove);
  writeFiles(bin, programs);
  return { ...project(files, bin), bin };
}

/** Starts the built viewer, and gives its address. */
export async function startViewer({ dir, env }) {
  const child = spawn(process.execPath, [MAIN, "ui", "--json"], { cwd: dir, env });
  const exited = once(child, "exit");
  onTestFinished(() => child.kill() && exited);
  const [line] = await once(createInterface(child.stdout), "line");
  return JSON.parse(line).url;
}

/** All that a repository's journal holds, with its compressed objects as text. */
export async function journalText(root) {
  const journal = durableJournal(root);
  const texts = [fs.readFileSync(join(root, ".git/planbound/journal.db"), "latin1")];
  for (const { id } of await journal.list()) {
    const entries = await journal.read(id);
    const objects = await journal.objects(
      id,
      entries.flatMap((entry) => entry.objects),
    );
    texts.push(JSON.stringify(entries), ...objects.map(({ bytes }) => Buffer.from(bytes).toString()));
  }
  await journal.close();
  return texts.join("\n");
}
