import { writeTree } from "../../objects/tree.ts";
import type { Artifacts } from "../../stages/types/index.ts";
import type { Host } from "../host/types.ts";
import { asFiles } from "./artifacts.ts";

// Trees that the workspace must be able to check out.

type Changes = Parameters<typeof writeTree>[2];

/** Writes a batch, whose content becomes part of the run's record. */
export async function storeTree({ run, session, objects }: Host, base: string, changes: Changes): Promise<string> {
  const tree = await writeTree(objects, base, changes);
  await objects.load(changes.flatMap(({ after }) => after?.id ?? []));
  const written = changes.filter(({ after }) => after).map(({ path }) => path);
  await session.keep(run, tree, objects.touched, written);
  return tree;
}

/** A tree to work on, which is neither recorded nor delivered. The workspace holds the content of `changes` already. */
export async function withArtifacts(host: Host, base: string, artifacts: Artifacts, changes: Changes = []) {
  const all = [...changes, ...asFiles(artifacts)];
  if (all.length === 0) return base;
  const objects = host.objects.fork();
  const tree = await writeTree(objects, base, all);
  await objects.load(Object.values(artifacts));
  await host.session.keep(host.run, tree, objects.touched, []);
  return tree;
}
