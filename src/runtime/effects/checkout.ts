import { readFoldersAbove } from "../../objects/tree.ts";
import { compileFence } from "../../review/fence.ts";
import { describeUnsafeName, MODE } from "../../review/paths.ts";
import { entriesOf, NO_PLAN } from "../../review/plan.ts";
import { entryAt } from "../../review/resolve.ts";
import type { FileChange } from "../../review/types.ts";
import type { Brief, Call } from "../../stages/types/index.ts";
import type { Session } from "../../workspace/types.ts";
import type { Host } from "../host/types.ts";
import { isArtifact, resolveArtifacts } from "./artifacts.ts";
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
): Promise<{ readonly response: Response } & Pick<Call, "captured" | "ignored" | "artifacts">> {
  const lend = host.session.lend as NonNullable<Session["lend"]>;
  const { cwd, folder } = assignment ?? {};
  if (cwd !== undefined) await requireFolder(host, tree, cwd);
  const planned = entriesOf(plan ?? NO_PLAN).flatMap(({ path }) => (describeUnsafeName(path) ? [] : path));
  const collect = folder === undefined ? planned : [...planned, `${folder}/`];
  const job = { tree, collect, onlyReads: !mayEdit, setup: commands.setup, timeoutMs: commands.timeoutMs };
  const { value: response, changes, ignored } = await lend(job, host.signal, work);
  if (response.finish === "error") return { response };
  if (!mayEdit) return { response, ...(await keepArtifacts(changes, assignment, host)) };

  const describeFenced = compileFence(fence);
  const captured = await captureBatch(changes, (path) => !describeFenced(path) || isArtifact(path, folder), host);
  return {
    response,
    captured,
    ...(ignored.length > 0 && { ignored: ignored.slice(0, MAX_NAMED).map((path) => host.conceal(path)) }),
  };
}

/** Artifacts are no part of the tree, so even a step that may only read can write them. */
async function keepArtifacts(
  changes: readonly FileChange[],
  assignment: Brief["assignment"],
  host: Host,
): Promise<Pick<Call, "artifacts">> {
  const paths = changes.map(({ path }) => path).filter((path) => !isArtifact(path, assignment?.folder));
  if (paths.length > 0) {
    const named = paths.slice(0, MAX_NAMED).join(", ");
    throw new Trespass(`It may only read, but it changed ${named}. Those changes were discarded.`);
  }
  if (!assignment || changes.length === 0) return {};
  const batch = JSON.parse(await host.objects.readText(await captureBatch(changes, () => true, host)));
  const { changes: artifacts, findings } = await resolveArtifacts(batch, assignment.artifacts, host.objects);
  if (findings[0]) throw new Error(findings[0].message);
  return { artifacts };
}

/** A link could lead the agent out of its checkout. */
async function requireFolder({ objects }: Host, tree: string, cwd: string): Promise<void> {
  const entry = entryAt(await readFoldersAbove(objects.fork(), tree, [cwd]), cwd);
  if (entry?.mode !== MODE.folder) throw new Error(`Its "cwd" is ${cwd}, which is no folder of the repository.`);
}
