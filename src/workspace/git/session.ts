import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { type GitObject, hashNameOf } from "../../objects/store.ts";
import { isLockfile } from "../../review/lockfiles.ts";
import { runCommand } from "../command.ts";
import { detectTestCommand, readConfigs } from "../project.ts";
import type { Job, Session } from "../types.ts";
import { fingerprint, installedFolders } from "./dependencies.ts";
import { joinFields } from "./git.ts";
import { readObjects, storeObjects } from "./objects.ts";
import { type Installed, provision } from "./provision.ts";
import { findRepository, type Repository } from "./repository.ts";
import { Slot } from "./slot.ts";
import { takeSnapshot } from "./snapshot.ts";
import { undoInterruptedSwap } from "./swap.ts";

const SUBMODULE_WARNING = "Submodules are empty where the tests run, and a batch cannot change them.";

export async function openSession(dir: string, cacheDir: string): Promise<Session> {
  const repository = await findRepository(dir);
  const { root, git } = repository;
  const wasUndone = await undoInterruptedSwap(repository);
  const { tree: base, packageFiles } = await takeSnapshot(repository);

  let bench: Promise<{ slot: Slot; installed: Installed }> | undefined;
  /** The checkout that `prepare` left, while no command has run in it. */
  let ready: Pick<Job, "tree" | "setup"> | null = null;
  /** A session has one slot, so its jobs take turns. */
  let turn: Promise<unknown> = Promise.resolve();

  function inSlot<T>(work: (slot: Slot, installed: Installed) => Promise<T>): Promise<T> {
    const result = turn.then(async () => {
      bench ??= Slot.lease(repository, cacheDir).then((slot) => {
        const folders = installedFolders(root, packageFiles);
        return { slot, installed: { root, folders, fingerprint: fingerprint(root, folders) } };
      });
      const { slot, installed } = await bench;
      return work(slot, installed);
    });
    turn = result.catch(() => {});
    return result;
  }

  return {
    base,
    lockfiles: packageFiles.filter(isLockfile),
    configs: readConfigs(root),
    detectedTest: detectTestCommand(root),
    warnings: [
      ...(wasUndone ? ["An earlier apply was interrupted. Its changes were undone."] : []),
      ...(existsSync(join(root, ".gitmodules")) ? [SUBMODULE_WARNING] : []),
    ],
    read: (ids) => readObjects(git, ids),
    keep: (run, tree, objects, paths) => keep(repository, run, tree, [...objects.values()], paths),
    prepare: (job, signal) =>
      inSlot(async (slot, installed) => {
        const failure = await provision(slot, installed, job, signal);
        ready = failure ? null : job;
        return failure;
      }),
    run: (job, signal) =>
      inSlot(async (slot, installed) => {
        const isReady = ready?.tree === job.tree && ready.setup === job.setup;
        ready = null;
        const failure = isReady ? null : await provision(slot, installed, job, signal);
        if (failure) return { ...failure, output: `The setup command failed.\n${failure.output}`, files: new Map() };
        const result = await runCommand(job.command, slot.dir, job.timeoutMs, signal);
        return { ...result, files: await collect(slot, job.collect) };
      }),
    async close() {
      await turn;
      await bench?.then(
        ({ slot }) => slot.release(),
        // The job that needed the slot has reported why there is none.
        () => {},
      );
    },
  };
}

/** The ref saves the tree from garbage collection. It names no commit, so "git log --all" stays as it was. */
async function keep({ git }: Repository, run: string, tree: string, objects: GitObject[], paths: readonly string[]) {
  if (paths.length > 0) {
    const attributes = await git.fields(["check-attr", "-z", "--stdin", "filter"], { input: joinFields(paths) });
    const filtered = paths.find((_, index) => !["unspecified", "unset"].includes(attributes[index * 3 + 2] as string));
    if (filtered) throw new Error(`${filtered} is stored through a git filter such as LFS. Change it by hand.`);
  }
  if (objects.length > 0) await storeObjects(git, objects, hashNameOf(tree));
  await git.bytes(["update-ref", `refs/planbound/${run}/${tree}`, tree]);
}

/** Read through git, which gives each file the line endings that the repository stores. */
async function collect({ git, dir }: Slot, paths: readonly string[]): Promise<Map<string, Uint8Array>> {
  const present = paths.filter((path) => lstatSync(join(dir, path), { throwIfNoEntry: false })?.isFile());
  if (present.length === 0) return new Map();
  const objects = await readObjects(git, (await git.text(["hash-object", "-w", "--", ...present])).split("\n"));
  return new Map(objects.map(({ bytes }, index) => [present[index] as string, bytes]));
}
