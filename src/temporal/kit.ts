import { resolve } from "node:path";
import type { GitObject } from "../objects/store.ts";
import { readFoldersAbove } from "../objects/tree.ts";
import { redact } from "../process/credentials.ts";
import { Refusal } from "../refusal.ts";
import { isEnvironmentFile } from "../review/fence.ts";
import { fileAt } from "../review/resolve.ts";
import type { Opened } from "../runtime/host/open.ts";
import type { Precautions } from "../runtime/host/precautions.ts";
import type { Launch } from "../runtime/record/launch.ts";
import { decodeUserText, readUserFile } from "../runtime/settings/document.ts";
import type { Commands } from "../stages/types/index.ts";
import type { Git } from "../workspace/git/git.ts";
import { committedTree } from "../workspace/git/snapshot.ts";
import { type Courier, OWN_REPOSITORY } from "./courier.ts";

// What a person hands to the workers when they start a run, answer it or resume it.

const KIT = "kit.json";

export interface Kit extends Omit<Precautions, "wasReal"> {
  readonly launch: Launch;
  /** The text of the launch's script, which may lie outside the repository. */
  readonly script: string | undefined;
  readonly commands: Commands;
  /** The tree of the user's files, its commit, and the tree of their own last commit. */
  readonly snapshot: string;
  readonly anchor: string;
  readonly committed: string;
}

/** Resolves to the kit's commit. `objects` are those that the person's events need. */
export async function packKit(
  courier: Courier,
  opened: Opened,
  given: Pick<Kit, "launch" | "commands" | "runsCommands" | "copy">,
  objects: ReadonlyMap<string, GitObject>,
): Promise<string> {
  const { root, base: snapshot } = opened.session;
  const { launch } = given;
  await requireFlowInSnapshot(launch, opened);
  const script = launch.script && decodeUserText(readUserFile(resolve(root, launch.script)), launch.script);
  const committed = await committedTree(courier.link.git);
  if (courier.link.remote !== OWN_REPOSITORY) await refuseCredentials(courier.link.git, committed, opened);
  const anchor = await courier.commit(snapshot, [await courier.commit(committed, await courier.sharedCommits())]);
  const kit: Kit = { ...given, script, snapshot, anchor, committed };
  return courier.pack("Kit", { files: { [KIT]: kit }, objects, parents: [anchor] });
}

export async function readKit(courier: Courier, commit: string): Promise<Kit> {
  return JSON.parse((await courier.readFile(commit, KIT)).toString());
}

async function requireFlowInSnapshot({ workflow }: Launch, { session, objects }: Opened): Promise<void> {
  if (workflow?.format !== "flow") return;
  const file = String(workflow.file);
  if (fileAt(await readFoldersAbove(objects.fork(), session.base, [file]), file)) return;
  throw new Refusal(`Workers get only the repository's files. Move ${file} among them, where git does not ignore it.`);
}

/** Whoever can read the remote can read what a run started from. */
async function refuseCredentials(git: Git, committed: string, { session, conceal }: Opened): Promise<void> {
  const patch = await git.text(["diff-tree", "-p", "-M", "-U0", "--text", committed, session.base]);
  for (const file of patch.split(/^diff --git /m)) {
    const [heading, ...lines] = file.match(/^\+.*/gm) ?? [];
    const path = heading?.replace(/^\+{3} "?b\/|"?\t?$/g, "") ?? "";
    const added = lines.map((line) => line.slice(1)).join("\n");
    if (isEnvironmentFile(path) || redact(added, conceal) !== added) {
      throw new Refusal(
        `${conceal(path)} is not committed, may hold a credential, and would be pushed to the remote. Have git ignore it, or commit it if it is harmless.`,
      );
    }
  }
}
