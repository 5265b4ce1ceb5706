import { posix } from "node:path";
import type { ObjectStore } from "../../objects/store.ts";
import { listFiles, readFoldersAbove } from "../../objects/tree.ts";
import { isEnvironmentFile } from "../../review/fence.ts";
import { naming } from "../../review/limits.ts";
import { describeUnsafeName, folderOf, foldersAbove, joinPath, MODE } from "../../review/paths.ts";
import { entriesOf, NO_PLAN } from "../../review/plan.ts";
import { entryAt, fileAt } from "../../review/resolve.ts";
import { decodeText } from "../../review/text.ts";
import type { Brief } from "../../stages/types/index.ts";
import { abridge, codeBlock } from "../../text/markdown.ts";
import { renderListing } from "./listing.ts";

// What a model is shown of the repository. Each part is bounded, and says what it leaves out.

export const MAX_SHOWN_LENGTH = 300_000;
export const MAX_FILE_LENGTH = 200_000;
const MAX_GUIDANCE_LENGTH = 32_000;

const GUIDANCE_FILES = ["AGENTS.md", "CLAUDE.md"];
const KEY_FILE =
  /(?:^|\/)(?:\.(?:npmrc|netrc|pypirc|git-credentials|htpasswd|pgpass|my\.cnf|s3cfg|boto|vault-token|aws\/credentials|kube\/config|docker\/config\.json)|id_(?:[rd]sa|ecdsa|ed25519))$|\.(?:env|pem|key|p12|pfx|tfvars)$/i;

export type Rendering = () => string;

export const holdsCredentials = (path: string) => isEnvironmentFile(path) || KEY_FILE.test(path);

/** Shows each item that still fits, and names the others. */
export function withinBounds<Item extends { readonly path: string }>(
  items: readonly Item[],
  render: (item: Item) => string,
): string {
  let room = MAX_SHOWN_LENGTH;
  const shown = items.map((item) => {
    if (holdsCredentials(item.path)) return `${item.path}: not shown, since it may hold credentials.`;
    const text = render(item);
    if (text.length > room) return `${item.path}: left out, for lack of room.`;
    room -= text.length;
    return text;
  });
  return shown.join("\n\n");
}

/** The content of each file, and a listing of each folder, in which the names that fit `about` are preferred. */
export async function loadFiles(
  objects: ObjectStore,
  tree: string,
  asked: readonly string[],
  about: string,
): Promise<Rendering> {
  const paths = [...new Set(asked.map((path) => path.replace(/^\.?\/?$|\/$/, "")))];
  const folders = await readFoldersAbove(
    objects,
    tree,
    paths.filter((path) => !describeUnsafeName(path)),
  );
  const found = paths.map((path) => [path, fileAt(folders, path)?.id] as const);
  await objects.load(found.flatMap(([, id]) => id ?? [])).catch(naming(() => found));
  const items = await Promise.all(
    paths.map(async (path) => {
      const entry = path === "" ? { mode: MODE.folder, id: tree } : entryAt(folders, path);
      return { path, entry, beneath: entry?.mode === MODE.folder ? await listFiles(objects, entry.id) : null };
    }),
  );

  return () =>
    withinBounds(items, ({ path, entry, beneath }) => {
      if (beneath) {
        const listing = renderListing(
          Array.from(beneath.keys(), (name) => joinPath(path, name)),
          about,
          path && `${path}/`,
        );
        return path === "" ? listing : `${path}/ holds:\n${listing}`;
      }
      if (!entry) return `${path}: does not exist yet.`;
      if (entry.mode === MODE.submodule) return `${path}: is a submodule.`;
      const text = decodeText(objects.get(entry.id));
      if (text === null) return `${path}: is not UTF-8 text.`;
      return entry.mode === MODE.symlink
        ? `${path}: is a link to ${text}.`
        : `${path}:\n${codeBlock(abridge(text, MAX_FILE_LENGTH))}`;
    });
}

/**
 * The guidance for agents in the root, and in the folders of planned paths. It is read from the run's base, so a batch
 * cannot write instructions for its own reviewer.
 */
export async function loadGuidance(objects: ObjectStore, { base, plan }: Brief): Promise<Rendering> {
  const planned = entriesOf(plan ?? NO_PLAN).filter(({ path }) => !describeUnsafeName(path.replace(/\/$/, "")));
  const holders = new Set(["", ...planned.flatMap(({ path }) => foldersAbove(path).reverse())]);
  const candidates = [...holders].flatMap((folder) => GUIDANCE_FILES.map((name) => joinPath(folder, name)));
  const folders = await readFoldersAbove(objects, base, candidates);

  const pathsById = new Map<string, string>();
  for (const path of candidates) {
    const entry = fileAt(folders, path);
    const id = entry?.mode === MODE.symlink ? await followLink(objects, base, path, entry.id) : entry?.id;
    if (id && !pathsById.has(id)) pathsById.set(id, path);
  }
  const texts = await Promise.all(
    Array.from(pathsById, async ([id, path]) => `From ${path}:\n${codeBlock(await objects.readText(id))}`),
  );
  return () => abridge(texts.join("\n\n"), MAX_GUIDANCE_LENGTH);
}

/** Projects often keep one such file, and link the other name to it. */
async function followLink(objects: ObjectStore, tree: string, path: string, link: string): Promise<string | undefined> {
  const target = posix.join(folderOf(path), await objects.readText(link));
  if (describeUnsafeName(target) || holdsCredentials(target)) return undefined;
  return fileAt(await readFoldersAbove(objects, tree, [target]), target)?.id;
}
