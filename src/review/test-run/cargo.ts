/** Works out which tests a manifest has Cargo run, so that it may find them by itself or be given a list. */

import type { Table } from "../../text/toml.ts";
import { asTable, readToml } from "../../text/toml.ts";
import { folderOf, joinPath } from "../paths.ts";
import { pathFrom } from "./commands.ts";
import { asList, breaksToml } from "./documents.ts";
import type { ChangedFile, Surroundings } from "./types.ts";

export const CARGO_MANIFEST = "Cargo.toml";
export const CARGO_TESTS = "tests";

/** The integration tests that Cargo can find by itself, as paths by name. */
function discover(crate: string, around: Surroundings): Map<unknown, string> {
  const folder = joinPath(crate, CARGO_TESTS);
  const candidates = around
    .namesIn(folder)
    .filter((name) => !name.startsWith("."))
    .map((name): [string, string] =>
      name.endsWith(".rs") ? [name.slice(0, -3), `${folder}/${name}`] : [name, `${folder}/${name}/main.rs`],
    );
  return new Map(candidates.filter(([, path]) => around.existsAfter(path)));
}

/** The integration tests that run, each as its `[[test]]` table and its file. One file may be listed twice. */
function testsOf(manifest: Table, crate: string, found: ReadonlyMap<unknown, string>) {
  const listed = asList(manifest.test).map((entry) => {
    const table = asTable(entry);
    const usual = found.get(table.name) ?? pathFrom(crate, `${CARGO_TESTS}/${table.name}.rs`);
    return { table, file: typeof table.path === "string" ? pathFrom(crate, table.path) : usual };
  });
  const { autotests, edition = "2015" } = asTable(manifest.package);
  // In the first edition, to list one test is to list them all.
  const discovers = autotests ?? (edition !== "2015" || listed.length === 0);
  const taken = new Set(listed.flatMap(({ table, file }) => [table.name, file]));
  const unlisted = [...found].filter(([name, file]) => discovers && !taken.has(name) && !taken.has(file));
  return [...unlisted.map(([, file]) => ({ table: {}, file })), ...listed.filter(({ table }) => table.test !== false)];
}

const featuresOf = (target: Table) => asList(target["required-features"]);

/** Either harness runs nothing of what was written for the other. */
const isNarrowed = (before: Table, after: Table) =>
  (before.harness ?? true) !== (after.harness ?? true) ||
  ["test", "doctest"].some((key) => before[key] !== false && after[key] === false) ||
  featuresOf(after).some((feature) => !featuresOf(before).includes(feature));

const defaultMembersOf = ({ workspace }: Table) => asList(asTable(workspace)["default-members"]).sort().join();

export function changesCargoRun({ path, oldPath, ...texts }: ChangedFile, around: Surroundings): boolean {
  if (breaksToml(texts)) return true;
  const [before, after] = [readToml(texts.before), readToml(texts.after)];
  if (defaultMembersOf(before) !== defaultMembersOf(after)) return true;
  if (isNarrowed(asTable(before.lib), asTable(after.lib))) return true;

  const found = discover(folderOf(path), around);
  const running = new Map<string, Table[]>();
  for (const { file, table } of testsOf(after, folderOf(path), found)) {
    running.set(file, [...(running.get(file) ?? []), table]);
  }
  return testsOf(before, folderOf(oldPath), found).some(({ file, table: was }) => {
    const destination = around.destinationOf(file);
    if (destination === null) return false;
    // A new test may run on any terms, so long as it does.
    return !running.get(destination)?.some((now) => around.isNew(file) || !isNarrowed(was, now));
  });
}
