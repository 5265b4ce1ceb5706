import { memoryJournal } from "../journal/memory.ts";
import { ObjectStore } from "../objects/store.ts";
import { readFoldersAbove } from "../objects/tree.ts";
import type { ReadyCast } from "../runtime/casting/cast.ts";
import type { Casting } from "../runtime/casting/choice.ts";
import { type Opened, withWorkspace } from "../runtime/host/open.ts";
import { diffTrees } from "../workspace/git/changes.ts";
import { openJobs } from "../workspace/git/jobs.ts";
import { readObjects } from "../workspace/git/objects.ts";
import { findRepository, type Repository } from "../workspace/git/repository.ts";
import { storeWritten } from "../workspace/git/session.ts";
import { openPool } from "../workspace/git/slot.ts";
import { cacheDirOf } from "../workspace/git/workspace.ts";
import { isConfigName, readConfigs, readEnvironmentFiles, readProjectFile } from "../workspace/project.ts";
import type { Session } from "../workspace/types.ts";
import type { Courier } from "./courier.ts";
import { type Kit, readKit } from "./kit.ts";

/** What a worker brings to every run. */
export interface Premises {
  readonly repository: Repository;
  /** The folder of its scratch checkouts. */
  readonly pool: string;
  readonly env: NodeJS.ProcessEnv;
  readonly notify: (message: string) => void;
}

export async function openPremises(dir: string, env: Premises["env"], notify: Premises["notify"]): Promise<Premises> {
  const repository = await findRepository(dir);
  return { repository, pool: openPool(repository, cacheDirOf(undefined)), env, notify };
}

/** `kept` gathers the trees that the work has stored. */
export type Seated = Opened & { readonly cast: ReadyCast; readonly kept: ReadonlySet<string> };

/** A worker's clone, made to look as the workspace did to the person who handed over a kit. */
export class Station {
  readonly kit: Kit;
  readonly #premises: Premises;
  readonly #configs: Session["configs"];

  static async open(premises: Premises, courier: Courier, commit: string): Promise<Station> {
    const kit = await readKit(courier, commit);
    const { git, hash } = courier.link;
    const objects = new ObjectStore(hash, (ids) => readObjects(git, ids));
    const top = (await readFoldersAbove(objects, kit.snapshot, [])).get("") ?? [];
    const configs = [...top].filter(([name]) => isConfigName(name));
    await objects.load(configs.map(([, { id }]) => id));
    return new Station(premises, kit, new Map(configs.map(([name, { id }]) => [name, objects.get(id)])));
  }

  private constructor(premises: Premises, kit: Kit, configs: Session["configs"]) {
    this.#premises = premises;
    this.kit = kit;
    this.#configs = configs;
  }

  /** Each piece of work has a session of its own, so that a run holds no checkout between its steps. */
  seat<T>(signal: AbortSignal, work: (seated: Seated) => Promise<T>): Promise<T> {
    const { env, notify } = this.#premises;
    const { launch, script } = this.kit;
    const kept = new Set<string>();
    const workspace = { open: async () => this.#openSession(kept) };
    const casting = { ...launch, script: launch.script && { file: launch.script, text: script } } as Casting;
    // Only the agent of the step at hand has to be on this machine.
    const lineup = { steps: [], pending: [], isOpen: true, mayRehearse: launch.isRehearsal ?? false };
    return withWorkspace({ workspace, journal: memoryJournal(), env, signal }, async (opened) =>
      work({ ...opened, notify, kept, cast: await opened.castFor(casting, lineup) }),
    );
  }

  #openSession(kept: Set<string>): Session {
    const { repository, pool } = this.#premises;
    const { root, git } = repository;
    const { snapshot, committed } = this.kit;
    return {
      root,
      base: snapshot,
      // A configuration that git ignores does not travel, so each worker has its own.
      configs: this.#configs.size > 0 ? this.#configs : readConfigs(root),
      environmentFiles: readEnvironmentFiles(root),
      // Only the start of a run asks for these.
      ...{ lockfiles: [], detectedTest: null, warnings: [] },
      readFile: (path) => readProjectFile(root, path),
      uncommitted: () => diffTrees(git, committed, snapshot),
      read: (ids) => readObjects(git, ids),
      async keep(_run, tree, objects, paths) {
        await storeWritten(git, tree, objects, paths);
        kept.add(tree);
      },
      ...openJobs(repository, pool),
    };
  }
}
