import * as v from "valibot";
import type { Finding } from "../kernel/types.ts";
import { hashNameOf, ObjectStore } from "../objects/store.ts";
import { isLockfile } from "../review/lockfiles.ts";
import { MODE } from "../review/paths.ts";
import { entriesOf, untouchedEntries } from "../review/plan.ts";
import { REPLIES } from "../review/replies.ts";
import type { FileChange, PathFacts } from "../review/types.ts";
import { applyRules, inspect as inspectionOf } from "../stages/batch.ts";
import { withLockfiles } from "../stages/planner.ts";
import { initialWork } from "../stages/workflow.ts";
import { checked } from "../workflows/faults.ts";
import { diffTrees } from "../workspace/git/changes.ts";
import { type Listing, listTree, pathsIn } from "../workspace/git/listing.ts";
import { readObjects } from "../workspace/git/objects.ts";
import { findRepository, type Repository } from "../workspace/git/repository.ts";
import { committedTree, forkedTree, stagedTree, takeSnapshot } from "../workspace/git/snapshot.ts";
import { isConfigName, readConfigs } from "../workspace/project.ts";
import { detectTestCommand } from "../workspace/toolchain.ts";
import { captureBatch } from "./capture.ts";
import { type Pairing, pairUp } from "./comparison.ts";
import { type Config, loadConfig } from "./config.ts";
import { inspect } from "./derive.ts";
import { concealerAt } from "./secrecy.ts";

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
 * The fence is read from the base, so that a change cannot open it for itself. Where the base has none, the one on disk
 * applies, but not to a change that brings it.
 */
async function configFor(root: string, { entries }: Listing, objects: ObjectStore): Promise<Config> {
  const committed = [...entries].filter(([path, { mode }]) => isConfigName(path) && mode !== MODE.symlink);
  await objects.load(committed.map(([, { id }]) => id));
  if (committed.length > 0) return loadConfig(new Map(committed.map(([name, { id }]) => [name, objects.get(id)])), {});
  const files = readConfigs(root);
  const config = await loadConfig(files, {});
  return { ...config, protect: [...(config.protect ?? []), ...files.keys()] };
}

async function openCourt({ root, git }: Repository, base: string, written: unknown) {
  const { read, ...given } = checked(REPLIES.plan.schema, written, "Bad plan");
  const objects = new ObjectStore(hashNameOf(base), (ids) => readObjects(git, ids));
  const listing = await listTree(git, base);
  const config = await configFor(root, listing, objects);
  const { allow, protect, unprotect, test = detectTestCommand(root), lock = null, timeout: timeoutMs } = config;
  const blank = initialWork({
    task: "",
    fence: { allow, protect, unprotect },
    commands: { test, setup: null, lock, timeoutMs },
    base,
    lockfiles: pathsIn(listing, isLockfile),
  });
  return { work: { ...blank, plan: withLockfiles(given, blank) }, given, objects, conceal: await concealerAt(root) };
}

type Court = Awaited<ReturnType<typeof openCourt>>;

const factsOf = ({ work, objects }: Court, reply: string, captured: string | null) =>
  inspect(inspectionOf({ work, terms: {} }, { reply, captured, locked: null }), objects);

function verdictOn({ work, given }: Court, inspected: Awaited<ReturnType<typeof factsOf>>, author: "coder" | "person") {
  const { findings, candidate } = applyRules(work, inspected, author);
  const facts = new Map<string | null, PathFacts>(inspected.paths.map((known) => [known.path, known]));
  function lineOf({ rule, path }: Finding) {
    const { placeholderLine, secret, silencedLine } = facts.get(path) ?? {};
    return { placeholder: placeholderLine, secret: secret?.line, "unplanned-action": silencedLine }[rule];
  }
  return {
    approved: findings.length === 0,
    findings: findings.map((finding) => ({ ...finding, line: lineOf(finding) })),
    changed: candidate.paths,
    untouched: untouchedEntries(entriesOf(given), candidate.paths),
    pairings: pairUp(work.plan, inspected.paths, findings),
  };
}

/** Judges changes, as a Coder writes them, to the files as they are now. */
export async function judgeProposal(dir: string, plan: unknown, changes: unknown): Promise<Judgement> {
  checked(v.pick(REPLIES.proposal.schema, ["changes"]), { changes }, "Bad batch");
  const repository = await findRepository(dir);
  const court = await openCourt(repository, await takeSnapshot(repository), plan);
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
  /** The path of the plan itself, which need not plan for itself. */
  readonly except?: string | undefined;
}

/** Judges what anyone has changed in a checkout: on disk, and in the index, which may hold something else. */
export async function judgeChanges(dir: string, plan: unknown, extent: Extent = {}): Promise<Judgement> {
  const repository = await findRepository(dir);
  const { git } = repository;
  const [base, staged, onDisk] = await Promise.all([
    extent.base === undefined ? committedTree(git) : forkedTree(git, extent.base),
    stagedTree(repository),
    extent.staged ? null : takeSnapshot(repository),
  ]);
  const court = await openCourt(repository, base, plan);
  async function judgeTree(tree: string): Promise<Judgement> {
    const changes = (await diffTrees(git, base, tree))
      .filter(({ path }) => path !== extent.except)
      .map((change) => (change.from === extent.except ? { ...change, from: undefined } : change));
    return judgeMade(court, changes);
  }

  const first = await judgeTree(onDisk ?? staged);
  // With nothing staged, the index is the last commit, whose faults the files on disk may be about to mend.
  if (onDisk === null || staged === onDisk || staged === (await committedTree(git))) return first;
  return withStaged(first, await judgeTree(staged));
}

function withStaged(onDisk: Judgement, staged: Judgement): Judgement {
  const reported = new Set(onDisk.findings.map(({ path }) => path));
  const further = staged.findings.filter(({ path }) => !reported.has(path));
  const paths = new Set<string | null>(further.map(({ path }) => path));
  return {
    approved: onDisk.approved && staged.approved,
    findings: [...onDisk.findings, ...further.map((found) => ({ ...found, message: `As staged, ${found.message}` }))],
    changed: [...new Set([...onDisk.changed, ...staged.changed])].sort(),
    untouched: onDisk.untouched.filter((path) => staged.untouched.includes(path)),
    pairings: [
      ...onDisk.pairings.filter(({ path }) => !paths.has(path)),
      ...staged.pairings.filter(({ path }) => paths.has(path)),
    ],
  };
}
