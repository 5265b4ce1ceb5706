/** Works out which tests a manifest has Cargo run, so that it may find them by itself or be given a list. */
import { asTable, type Table } from "../../text/toml.ts";
import { folderOf, foldersAbove, joinPath } from "../paths.ts";
import { declaresTests } from "../source/tests.ts";
import { pathFrom } from "./commands.ts";
import { asList, breaksToml, readSections, spelled } from "./documents.ts";
import type { ChangedFile, Side, Surroundings } from "./types.ts";

export const CARGO_MANIFEST = "Cargo.toml";
export const CARGO_TESTS = "tests";

/** An integration test, with its `[[test]]` table. One file may be listed twice. */
interface Target {
  readonly file: string;
  readonly table: Table;
}

/** In the first edition, to list one test is to list them all. */
function findsTests(manifest: Table): boolean {
  const { autotests, edition = "2015" } = asTable(manifest.package);
  return Boolean(autotests ?? (edition !== "2015" || manifest.test === undefined));
}

/** The files that Cargo can find by itself, by the names that it gives them. */
function discover(folder: string, side: Side, around: Surroundings): Map<string, string> {
  const candidates = around
    .namesIn(folder)
    .filter((name) => !name.startsWith("."))
    .map((name): [string, string] =>
      name.endsWith(".rs") ? [name.slice(0, -3), `${folder}/${name}`] : [name, `${folder}/${name}/main.rs`],
    );
  // A link in the folder's place stands for all that may lie behind it.
  return new Map([...candidates, ["", folder] as const].filter(([, file]) => around.has(file, side)));
}

/** What a manifest makes of a crate's files on one side of the change. */
function targetsOf(manifest: Table, crate: string, side: Side, around: Surroundings): Target[] {
  const folder = joinPath(crate, CARGO_TESTS);
  const found = discover(folder, side, around);
  const listed = asList(manifest.test).flatMap((entry) => {
    const table = asTable(entry);
    const name = spelled(table.name);
    const usual = found.has("") ? `${folder}/${name}.rs` : found.get(name);
    const file = typeof table.path === "string" ? pathFrom(crate, table.path) : usual;
    return file === undefined ? [] : { file, table };
  });
  const taken = new Set(listed.flatMap(({ table, file }) => [table.name, file]));
  const unlisted = findsTests(manifest)
    ? [...found].filter(([name, file]) => !taken.has(name) && !taken.has(file))
    : [];
  return [...unlisted.map(([, file]) => ({ file, table: {} })), ...listed];
}

const isOn = ({ table }: Target) => table.test !== false;
const hasHarness = (table: Table) => table.harness !== false;
const featuresOf = (table: Table) => new Set(asList(table["required-features"]).map(spelled));

/** `isRetired` says which features the change does away with. A new one may take the place of each. */
function isNarrowed(was: Table, now: Table, isRetired: (feature: string) => boolean): boolean {
  const [old, required] = [featuresOf(was), featuresOf(now)];
  return (
    // Either harness runs nothing of what was written for the other.
    hasHarness(was) !== hasHarness(now) ||
    ["test", "doctest"].some((key) => was[key] !== false && now[key] === false) ||
    required.difference(old).size > [...old].filter(isRetired).length
  );
}

const defaultMembersOf = ({ workspace }: Table) => asList(asTable(workspace)["default-members"]).map(spelled).sort();
const testListOf = (manifest: Table) => `${findsTests(manifest)} ${spelled(asList(manifest.test))}`;

export function changesCargoRun({ path, oldPath, ...texts }: ChangedFile, around: Surroundings): boolean {
  if (breaksToml(texts)) return true;
  const [before, after] = [readSections(texts.before ?? ""), readSections(texts.after ?? "")];
  const isRetired = (feature: string) => feature in asTable(before.features) && !(feature in asTable(after.features));
  if (defaultMembersOf(before).join() !== defaultMembersOf(after).join()) return true;
  if (isNarrowed(asTable(before.lib), asTable(after.lib), isRetired)) return true;
  if (testListOf(before) === testListOf(after)) return false;

  const crate = folderOf(path);
  const targets = targetsOf(after, crate, "after", around);
  const running = Map.groupBy(targets.filter(isOn), ({ file }) => file);

  function stillRuns({ file, table }: Target): boolean {
    const destination = around.destinationOf(file);
    if (destination === null) return true;
    const owner = foldersAbove(destination).find((folder) => around.has(joinPath(folder, CARGO_MANIFEST), "after"));
    if (destination !== file && owner !== undefined && owner !== crate) return true;
    return running.get(destination)?.some((now) => !isNarrowed(table, now.table, isRetired)) ?? false;
  }

  /** A new file may hold tests that left an old one. */
  const startsRunning = ({ file }: Target) =>
    running
      .get(file)
      ?.some((now) => hasHarness(now.table) || !declaresTests({ path: file, text: around.read(file, "after") ?? "" }));

  const old = targetsOf(before, folderOf(oldPath), "before", around).filter(isOn);
  const added = [...targetsOf(before, crate, "after", around), ...targets].filter(({ file }) => around.isNew(file));
  return !old.every(stillRuns) || !added.every(startsRunning);
}
