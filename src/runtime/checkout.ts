import { compileFence } from "../review/fence.ts";
import { describeUnsafeName, MODE } from "../review/paths.ts";
import { entriesOf } from "../review/plan.ts";
import type { Change, FileChange } from "../review/types.ts";
import type { Brief, Call } from "../stages/types.ts";
import type { Session } from "../workspace/types.ts";
import type { Host } from "./types.ts";

const MAX_NAMED = 20;

/** Lends an agent a checkout of the brief's tree. What it changed there is captured, or fails it if it may not edit. */
export async function inCheckout<Response extends { readonly finish: string }>(
  { tree, commands, fence, plan }: Brief,
  mayEdit: boolean,
  host: Host,
  work: (dir: string) => Promise<Response>,
): Promise<{ readonly response: Response } & Pick<Call, "captured" | "ignored">> {
  const lend = host.session.lend as NonNullable<Session["lend"]>;
  const collect = entriesOf(plan)
    .map(({ path }) => path)
    .filter((path) => !describeUnsafeName(path));
  // Only an agent that edits has a reason to run the project.
  const job = { tree, collect, setup: mayEdit ? commands.setup : null, timeoutMs: commands.timeoutMs };
  const { value: response, changes, ignored } = await lend(job, host.signal, work);
  if (response.finish === "error") return { response };
  if (!mayEdit) {
    if (changes.length === 0) return { response };
    const paths = changes.slice(0, MAX_NAMED).map(({ path }) => path);
    throw new Error(`It may only read, but it changed ${paths.join(", ")}. Those changes were discarded.`);
  }

  if (changes.some(({ path }) => host.conceal(path) !== path)) {
    throw new Error("It put a credential in a file's name. Its changes were discarded.");
  }
  const describeFenced = compileFence(fence);
  const readable = changes.filter(({ path, after }) => after && after.mode !== MODE.submodule && !describeFenced(path));
  const concealed = await concealCredentials(readable, host);
  const moved = new Set(changes.map(({ from }) => from));
  const batch = changes.flatMap(({ path, from, after }): Change[] => {
    if (after) return [{ path, from, mode: after.mode, blob: concealed.get(path) ?? after.id }];
    return moved.has(path) ? [] : [{ path, delete: true }];
  });
  const captured = host.objects.putText(JSON.stringify(batch));
  return {
    response,
    captured,
    ...(ignored.length > 0 && { ignored: ignored.slice(0, MAX_NAMED).map((path) => host.conceal(path)) }),
  };
}

/**
 * An agent has the user's keys in its environment. A file that gains one is recorded with a mask in its place, which
 * keeps the key out of the journal and has the rules reject the file. Returns the masked files' ids, by path.
 */
async function concealCredentials(
  changes: readonly FileChange[],
  { objects, conceal }: Host,
): Promise<Map<string, string>> {
  const unrecorded = objects.fork();
  await unrecorded.load(changes.flatMap(({ after }) => after?.id ?? []));
  const masked = new Map<string, string>();
  for (const { path, before, after } of changes) {
    const text = after ? await unrecorded.readText(after.id) : "";
    if (conceal(text) === text) continue;
    const gained = conceal(text, before ? await unrecorded.readText(before.id) : "");
    if (gained !== text) masked.set(path, objects.putText(gained));
  }
  return masked;
}
