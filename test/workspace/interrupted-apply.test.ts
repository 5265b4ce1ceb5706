import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { ROOT } from "../support/cli.ts";
import { newRepo } from "../support/repos.ts";

const BEFORE = { edited: "old", "folder/a": "a", file: "f", "private/only": "old", gone: "g" };
const CHANGES = {
  edited: "new",
  "folder/a": null,
  folder: "now a file",
  file: null,
  "file/b": "b",
  "private/only": "new",
  gone: null,
  "empty/deep/c": "c",
};
const AFTER = Object.fromEntries(Object.entries(CHANGES).filter(([, file]) => file !== null));
/** One for the plan, one for each of the six paths that make way, and one for each of the five files that arrive. */
const RENAMES = 12;

async function deliveredRepo() {
  const repo = newRepo(BEFORE);
  repo.sh("chmod 700 private folder; mkdir empty");
  return { repo, run: await repo.deliver(CHANGES) };
}

function expectUntouched(repo) {
  expect(repo.files()).toEqual({ ...BEFORE, "empty/": "" });
  expect(["private", "folder"].map(repo.modeOf)).toEqual([0o700, 0o700]);
}

/** Calls `intervene` before each rename, with the rename's number and paths. Returns the spy. */
function beforeRename(intervene) {
  const rename = fs.renameSync;
  let count = 0;
  const spy = vi.spyOn(fs, "renameSync").mockImplementation((from, to) => {
    intervene(++count, from, to);
    rename(from, to);
  });
  onTestFinished(() => spy.mockRestore());
  return spy;
}

/** Leaves an apply as a kill before its last rename would, by failing that rename and the start of the undo. */
async function interrupt(repo, run) {
  const fail = () => {
    throw new Error("Interrupted");
  };
  const reading = vi.spyOn(fs, "readFileSync");
  onTestFinished(() => reading.mockRestore());
  const spy = beforeRename((count) => count === RENAMES && reading.mockImplementation(fail) && fail());
  await expect(repo.apply(run)).rejects.toThrow("Interrupted");
  reading.mockRestore();
  spy.mockRestore();
}

/** Applies in a process that dies after call number `point` to that function of `fs` on the staging folder. */
function killApply(repo, run, { call, point, isWatched }) {
  const script = `import fs from "node:fs";
    const [module, run] = process.argv.slice(1);
    const { applyRun } = await import(module);
    if (!${isWatched}) process.execPath = "true";
    const original = fs.${call};
    let count = 0;
    fs.${call} = (...given) => {
      original(...given);
      if (String(given).includes(".planbound-apply-") && ++count === ${point}) process.kill(process.pid, "SIGKILL");
    };
    await applyRun(".", JSON.parse(run));`;
  const args = ["--input-type=module", "-e", script, join(ROOT, "dist/runtime/deliver.js"), JSON.stringify(run)];
  expect(spawnSync(process.execPath, args, { cwd: repo.root }).signal).toBe("SIGKILL");
}

describe("an apply that stops halfway", () => {
  it("is undone at once, whichever rename fails", async () => {
    const { repo, run } = await deliveredRepo();
    for (let failing = 1; failing <= RENAMES; failing++) {
      const spy = beforeRename((count) => {
        if (count === failing) throw new Error("Disk full");
      });
      await expect(repo.apply(run)).rejects.toThrow("Disk full");
      spy.mockRestore();
      expectUntouched(repo);
    }
    await repo.apply(run);
    expect(repo.files()).toEqual(AFTER);
  });

  it("is undone by the next run, wherever it is killed, and even if the undoing is killed too", async () => {
    const { repo, run } = await deliveredRepo();
    const kills = [...Array.from({ length: RENAMES }, (_, index) => [index + 1]), [RENAMES, 3]];
    for (const points of kills) {
      for (const point of points) killApply(repo, run, { call: "renameSync", point, isWatched: false });
      const { base, warnings } = await repo.open();
      expect([base, warnings]).toEqual([run.base, ["An earlier apply was interrupted. Its changes were undone."]]);
      expectUntouched(repo);
    }
  });

  it.each([
    ["while it moves files", "renameSync", 5, { ...BEFORE, "empty/": "" }],
    ["while it clears up", "rmdirSync", 1, AFTER],
  ])("is made whole by its watchdog when killed %s", async (_, call, point, files) => {
    const { repo, run } = await deliveredRepo();
    killApply(repo, run, { call, point, isWatched: true });
    await vi.waitUntil(() => !fs.existsSync(join(repo.root, ".git/planbound/apply.staging")), 20_000);
    expect(repo.files()).toEqual(files);
  });

  it("is finished by applying again", async () => {
    const { repo, run } = await deliveredRepo();
    await interrupt(repo, run);
    expect(repo.files().edited).toBe("new");
    expect((await repo.apply(run)).tested).toBe(true);
    expect(repo.files()).toEqual(AFTER);
  });

  it("keeps both versions of a file that is edited afterwards, until the user chooses", async () => {
    const { repo, run } = await deliveredRepo();
    await interrupt(repo, run);
    repo.write({ edited: "mine" });
    const { message } = await repo.open().catch((error) => error);
    const [, earlier] = message.match(/edited was (\S+)\. /);
    expect([repo.files().edited, fs.readFileSync(earlier, "utf8")]).toEqual(["mine", "old"]);
    fs.rmSync(earlier);
    expect(await repo.seen()).toEqual({ ...BEFORE, edited: "mine" });
  });

  it("keeps a new file that is edited afterwards", async () => {
    const { repo, run } = await deliveredRepo();
    await interrupt(repo, run);
    repo.write({ "empty/deep/c": "mine" });
    expect(await repo.seen()).toEqual({ ...BEFORE, "empty/deep/c": "mine" });
  });

  it("keeps a file that is added to a folder which replaced a file", async () => {
    const { repo, run } = await deliveredRepo();
    await interrupt(repo, run);
    repo.write({ "file/mine": "mine" });
    await expect(repo.apply(run)).rejects.toThrow(/Before it, file was \S+\. /);
    expect(repo.files()["file/mine"]).toBe("mine");
  });

  it.each([
    ["edited", "edited changed meanwhile"],
    ["empty/deep/c", "empty/deep/c appeared meanwhile"],
    ["folder/late", "folder changed meanwhile"],
  ])("gives way to %s being saved during the swap", async (path, why) => {
    const { repo, run } = await deliveredRepo();
    beforeRename((count) => count === 2 && repo.write({ [path]: "saved" }));
    await expect(repo.apply(run)).rejects.toThrow(why);
    expect(await repo.seen()).toEqual({ ...BEFORE, [path]: "saved" });
  });
});
