import * as v from "valibot";
import type { Finding } from "../kernel/types.ts";
import { hashNameOf, ObjectStore } from "../objects/store.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { asGlob } from "../review/fence.ts";
import { isLockfile } from "../review/lockfiles.ts";
import { folderOf, MODE, nameOf } from "../review/paths.ts";
import { entriesOf, untouchedEntries } from "../review/plan.ts";
import { REPLIES } from "../review/replies.ts";
import type { FileChange, PathFacts } from "../review/types.ts";
import { checked } from "../schema/checked.ts";
import { applyRules, inspect as inspectionOf } from "../stages/shared/batch.ts";
import { withLockfiles } from "../stages/shared/lockfiles.ts";
import { initialWork } from "../stages/workflow.ts";
import { diffTrees } from "../workspace/git/changes.ts";
import { type Listing, listTree, pathsIn } from "../workspace/git/listing.ts";
import { readObjects } from "../workspace/git/objects.ts";
import { findRepository, type Repository } from "../workspace/git/repository.ts";
import { committedTree, stagedTree, takeSnapshot, treesOfRef } from "../workspace/git/snapshot.ts";
import { isConfigName, readConfigs } from "../workspace/project.ts";
import { detectTestCommand, isTelling } from "../workspace/toolchains/detect.ts";
import { captureBatch } from "./effects/capture.ts";
import { inspect } from "./effects/derive.ts";
import { concealerAt } from "./host/secrecy.ts";
import { isBroken, type Pairing, pairUp } from "./record/comparison.ts";
import { type Config, loadConfig } from "./settings/config.ts";

// The Senior Reviewer's rules, with no model and no run. A plan is as a Planner writes it.

export interface Judgement {
  readonly approved: boolean;
  readonly findings: readonly (Finding & { readonly line?: number | undefined })[];
  readonly changed: readonly string[];
  /** Planned paths that the batch leaves alone. */
  readonly untouched: readonly string[];
  readonly pairings: readonly Pairing[];
}

/**
 * The fence and the test command are read from a commit, so that a change cannot loosen them for itself. Where that has
 * no configuration, the one on disk applies, but not to a change that brings it.
 */
async function termsIn(root: string, { entries }: Listing, objects: ObjectStore): Promise<Config> {
  const telling = [...entries].filter(
    ([path, { mode }]) => mode.startsWith("100") && (isConfigName(path) || isTelling(path)),
  );
  await objects.load(telling.map(([, { id }]) => id));
  const files = new Map(telling.map(([path, { id }]) => [path, objects.get(id)]));
  const committed = new Map([...files].filter(([path]) => isConfigName(path)));
  const onDisk = committed.size > 0 ? new Map() : readConfigs(root);
  const config = await loadConfig(new Map([...committed, ...onDisk]), {});
  const detected = detectTestCommand({
    root,
    has: (path) => entries.has(path),
    textOf: (path) => new TextDecoder().decode(files.get(path)),
    namesIn: (folder) => [...entries.keys()].filter((path) => folderOf(path) === folder).map(nameOf),
  });
  const mayOpenItself = config.unprotect?.length ? [...onDisk.keys()] : [];
  return { test: detected ?? undefined, ...config, protect: [...(config.protect ?? []), ...mayOpenItself] };
}

/** `fork` is the tree that is changed, and `tip` the one whose terms apply. */
async function openCourt({ root, git }: Repository, { fork, tip }: Trees, written: unknown, planFile?: string) {
  const { read, ...given } = checked(REPLIES.plan.schema, written, "Bad plan");
  const objects = new ObjectStore(hashNameOf(fork), (ids) => readObjects(git, ids));
  const listing = await listTree(git, tip);
  const { allow, protect, unprotect = [], test = null, lock = null, timeout } = await termsIn(root, listing, objects);
  // A plan need not plan for its own file, which only "protect" closes.
  const own = planFile === undefined ? [] : [planFile];
  const blank = initialWork({
    task: "",
    fence: { allow: allow && [...allow, ...own.map(asGlob)], protect, unprotect: [...unprotect, ...own.map(asGlob)] },
    commands: { test, setup: null, lock, timeoutMs: timeout },
    base: fork,
    lockfiles: pathsIn(listing, isLockfile),
  });
  const plan = withLockfiles(
    given,
    blank,
    own.map((path) => ({ path, action: "rewrite" })),
  );
  return { work: { ...blank, plan }, given, planFile, objects, conceal: await concealerAt(root) };
}

type Trees = Awaited<ReturnType<typeof treesOfRef>>;
const onlyTree = (tree: string): Trees => ({ fork: tree, tip: tree });

type Court = Awaited<ReturnType<typeof openCourt>>;

const factsOf = ({ work, objects }: Court, reply: string, captured: string | null) =>
  inspect(inspectionOf({ work, terms: {} }, { reply, captured, locked: null }), objects);

function verdictOn(
  { work, given, planFile }: Court,
  inspected: Awaited<ReturnType<typeof factsOf>>,
  author: "coder" | "person",
) {
  const { findings, candidate } = applyRules(work, inspected, author);
  const facts = new Map<string | null, PathFacts>(inspected.paths.map((known) => [known.path, known]));
  function lineOf({ rule, path }: Finding) {
    const { placeholderLine, secret, silencedLine } = facts.get(path) ?? {};
    return { placeholder: placeholderLine, secret: secret?.line, "unplanned-action": silencedLine }[rule];
  }
  return {
    approved: findings.length === 0,
    findings: findings.map((finding) => ({ ...finding, line: lineOf(finding) })),
    changed: candidate.paths.filter((path) => path !== planFile),
    untouched: untouchedEntries(entriesOf(given), candidate.paths),
    pairings: pairUp(work.plan, inspected.paths, findings).filter(
      (pairing) => pairing.path !== planFile || isBroken(pairing),
    ),
  };
}

/** Judges changes, as a Coder writes them, to the files as they are now. */
export async function judgeProposal(dir: string, plan: unknown, changes: unknown): Promise<Judgement> {
  checked(v.pick(REPLIES.proposal.schema, ["changes"]), { changes }, "Bad batch");
  const repository = await findRepository(dir);
  const court = await openCourt(repository, onlyTree(await takeSnapshot(repository)), plan);
  const reply = court.objects.putText(court.conceal(JSON.stringify({ changes })));
  return verdictOn(court, await factsOf(court, reply, null), "coder");
}

/** A submodule has no content to measure, so it is judged by its path alone. */
async function judgeMade(court: Court, changes: readonly FileChange[]): Promise<Judgement> {
  const isSubmodule = ({ before, after }: FileChange) => [before?.mode, after?.mode].includes(MODE.submodule);
  const files = changes.filter((change) => !isSubmodule(change));
  const captured = await captureBatch(files, () => true, court);
  const inspected = await factsOf(court, captured, captured);
  const submodules = changes
    .filter(isSubmodule)
    .map(
      ({ path, before, after }): PathFacts => ({ path, change: after ? (before ? "modified" : "added") : "deleted" }),
    );
  return verdictOn(court, { ...inspected, paths: [...inspected.paths, ...submodules] }, "person");
}

export interface Extent {
  /** The commits since the branch left this ref count too. */
  readonly base?: string | undefined;
  /** Only what a commit made now would hold counts. */
  readonly staged?: boolean | undefined;
  /** Where the plan lies, from the repository's root. */
  readonly planFile?: string | undefined;
}

/** Judges what anyone has changed in a checkout: on disk, and in the index, which may hold something else. */
export async function judgeChanges(dir: string, plan: unknown, extent: Extent = {}): Promise<Judgement> {
  const repository = await findRepository(dir);
  const { git } = repository;
  const [trees, staged, onDisk] = await Promise.all([
    extent.base === undefined ? committedTree(git).then(onlyTree) : treesOfRef(git, extent.base),
    stagedTree(repository),
    extent.staged ? null : takeSnapshot(repository),
  ]);
  const court = await openCourt(repository, trees, plan, extent.planFile);
  const judgeTree = async (tree: string) =>
    judgeMade(court, await diffTrees(git, trees.fork, tree)).catch((error) => {
      throw new Refusal(`The changes cannot be reviewed. ${messageOf(error)}`);
    });
  const first = await judgeTree(onDisk ?? staged);
  return onDisk === null || staged === onDisk ? first : withStaged(first, await judgeTree(staged));
}

function withStaged(onDisk: Judgement, staged: Judgement): Judgement {
  const reported = new Set(onDisk.findings.map(({ path }) => path));
  const further = staged.findings.filter(({ path }) => !reported.has(path));
  const paths = new Set<string | null>(further.map(({ path }) => path));
  return {
    approved: onDisk.approved && staged.approved,
    findings: [
      ...onDisk.findings,
      ...further.map((found) => ({ ...found, message: `As committed or staged, ${found.message}` })),
    ],
    changed: [...new Set([...onDisk.changed, ...staged.changed])].sort(),
    untouched: onDisk.untouched.filter((path) => staged.untouched.includes(path)),
    pairings: [
      ...onDisk.pairings.filter(({ path }) => !paths.has(path)),
      ...staged.pairings.filter(({ path }) => paths.has(path)),
    ],
  };
}
