import { readFoldersAbove } from "../../objects/tree.ts";
import { compileFence } from "../../review/fence.ts";
import { describeUnsafeName, MODE } from "../../review/paths.ts";
import { entriesOf, NO_PLAN } from "../../review/plan.ts";
import { entryAt } from "../../review/resolve.ts";
import type { Brief, Call } from "../../stages/types/index.ts";
import type { Session } from "../../workspace/types.ts";
import type { Host } from "../host/types.ts";
import { isArtifact } from "./artifacts.ts";
import { captureBatch } from "./capture.ts";

const MAX_NAMED = 20;

/** A step that may only read has changed its checkout. */
export class Trespass extends Error {}

/** Lends an agent a checkout of the brief's tree. What it changed there is captured, or fails it if it may not edit. */
export async function inCheckout<Response extends { readonly finish: string }>(
  { tree, commands, fence, plan, assignment }: Brief,
  mayEdit: boolean,
  host: Host,
  work: (dir: string) => Promise<Response>,
): Promise<{ readonly response: Response } & Pick<Call, "captured" | "ignored">> {
  const lend = host.session.lend as NonNullable<Session["lend"]>;
  const { cwd, folder } = assignment ?? {};
  if (cwd !== undefined) await requireFolder(host, tree, cwd);
  const planned = entriesOf(plan ?? NO_PLAN).flatMap(({ path }) => (describeUnsafeName(path) ? [] : path));
  const collect = folder === undefined ? planned : [...planned, `${folder}/`];
  // Only an agent that edits has a reason to run the project.
  const job = { tree, collect, setup: mayEdit ? commands.setup : null, timeoutMs: commands.timeoutMs };
  const { value: response, changes, ignored } = await lend(job, host.signal, work);
  if (response.finish === "error") return { response };
  if (!mayEdit) {
    if (changes.length === 0) return { response };
    const paths = changes.slice(0, MAX_NAMED).map(({ path }) => path);
    throw new Trespass(`It may only read, but it changed ${paths.join(", ")}. Those changes were discarded.`);
  }

  const describeFenced = compileFence(fence);
  const captured = await captureBatch(changes, (path) => !describeFenced(path) || isArtifact(path, folder), host);
  return {
    response,
    captured,
    ...(ignored.length > 0 && { ignored: ignored.slice(0, MAX_NAMED).map((path) => host.conceal(path)) }),
  };
}

/** A link could lead the agent out of its checkout. */
async function requireFolder({ objects }: Host, tree: string, cwd: string): Promise<void> {
  const entry = entryAt(await readFoldersAbove(objects.fork(), tree, [cwd]), cwd);
  if (entry?.mode !== MODE.folder) throw new Error(`Its "cwd" is ${cwd}, which is no folder of the repository.`);
}
