import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { tempFolder, writeFiles } from "./files.ts";

export const ROOT = join(import.meta.dirname, "../..");
export const MAIN = join(ROOT, "dist/cli/main.js");

/** A committed repository, and the built command aimed at it. */
export function project(files) {
  const home = tempFolder();
  const dir = join(home, "project");
  const env = { PATH: process.env.PATH, HOME: home, NODE_V8_COVERAGE: process.env.NODE_V8_COVERAGE };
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
