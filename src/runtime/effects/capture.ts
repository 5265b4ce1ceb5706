import { MAX_BATCH_PATHS, naming, TOO_MANY_PATHS } from "../../review/limits.ts";
import { MODE } from "../../review/paths.ts";
import type { Change, FileChange, TreeEntry } from "../../review/types.ts";
import type { Session } from "../../workspace/types.ts";
import type { Host } from "../host/types.ts";

type Reader = Pick<Host, "objects" | "conceal">;

export function refuseCredentialsInNames(changes: readonly FileChange[], { conceal }: Reader): void {
  if (changes.some(({ path }) => conceal(path) !== path)) {
    throw new Error("It put a credential in a file's name. Its changes were discarded.");
  }
}

/** Stores what a program changed on disk as a batch, and gives its id. Only the files that `mayRead` are looked into. */
export async function captureBatch(
  changes: readonly FileChange[],
  mayRead: (path: string) => boolean,
  host: Reader,
): Promise<string> {
  if (changes.length > MAX_BATCH_PATHS) throw new Error(`It changed ${changes.length} paths, and ${TOO_MANY_PATHS}`);
  refuseCredentialsInNames(changes, host);
  const readable = changes.filter(({ path, after }) => after && after.mode !== MODE.submodule && mayRead(path));
  const concealed = await concealCredentials(readable, host);
  // Until now, their content was only in this machine's repository.
  await host.objects.load(readable.flatMap(({ path, after }) => (concealed.has(path) ? [] : (after?.id ?? []))));
  const moved = new Set(changes.map(({ from }) => from));
  const batch = changes.flatMap(({ path, from, after }): Change[] => {
    if (after) return [{ path, from, mode: after.mode, blob: concealed.get(path) ?? after.id }];
    return moved.has(path) ? [] : [{ path, delete: true }];
  });
  return host.objects.putText(JSON.stringify(batch));
}

/**
 * An agent has the user's keys in its environment. A file that gains one is recorded with a mask in its place, which
 * keeps the key out of the journal and has the rules reject the file. Returns the masked files' ids, by path.
 */
async function concealCredentials(
  changes: readonly FileChange[],
  { objects, conceal }: Reader,
): Promise<Map<string, string>> {
  const unrecorded = objects.fork();
  await unrecorded
    .load(changes.flatMap(({ after }) => after?.id ?? []))
    .catch(naming(() => changes.map(({ path, after }) => [path, after?.id])));
  const masked = new Map<string, string>();
  for (const { path, before, after } of changes) {
    const text = after ? await unrecorded.readText(after.id) : "";
    if (conceal(text) === text) continue;
    const gained = conceal(text, before ? await unrecorded.readText(before.id) : "");
    if (gained !== text) masked.set(path, objects.putText(gained));
  }
  return masked;
}

export async function uncommittedFiles(session: Session): Promise<FileChange[]> {
  const isFile = (entry: TreeEntry | null) => entry?.mode !== MODE.submodule;
  return (await session.uncommitted()).filter(({ before, after }) => isFile(before) && isFile(after));
}
