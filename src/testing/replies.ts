import * as fc from "fast-check";
import type { Script } from "../models/scripted.ts";
import { ACTIONS } from "../review/plan.ts";
import { CRITERIA } from "../review/rubric.ts";

// Arbitrary projects, and arbitrary replies about them.

const FOLDERS = ["", "src/", "src/deep/", "app/[id]/", "my docs/"];
const NAMES = ["a.js", "b.py", "c.md", "-d.txt", "é.rs"];

/** Safe, unprotected file paths, few enough that plans and batches often meet. None is a folder of another. */
export const paths = (): fc.Arbitrary<string> =>
  fc.tuple(fc.constantFrom(...FOLDERS), fc.constantFrom(...NAMES)).map(([folder, name]) => folder + name);

/** Short texts with either line ending, or both, and sometimes a byte order mark. */
export const texts = (): fc.Arbitrary<string> =>
  fc
    .tuple(
      fc.constantFrom("", "", "\uFEFF"),
      fc.array(fc.constantFrom("one", "two", "é", "😀", " ", "\n", "\n", "\r\n"), { maxLength: 12 }),
    )
    .map(([bom, pieces]) => bom + pieces.join(""));

/** Files for `memoryWorkspace`. */
export const projects = (): fc.Arbitrary<Record<string, string | { executable: string }>> =>
  fc.dictionary(
    paths(),
    fc.oneof(
      { arbitrary: texts(), weight: 5 },
      texts().map((executable) => ({ executable })),
    ),
    {
      maxKeys: 8,
      noNullPrototype: true,
    },
  );

/** A Planner's replies. */
export const plans = (path = paths()) =>
  fc.record({
    summary: fc.constant("Plan"),
    paths: fc.array(fc.oneof(path, fc.record({ path, action: fc.constantFrom(...ACTIONS) })), { maxLength: 6 }),
    docs: fc.array(path, { maxLength: 2 }),
  });

/** Entries of a proposal, of every kind. They need not make sense for any tree. */
export const changes = (path = paths()) =>
  fc.oneof(
    { arbitrary: fc.record({ path, content: texts() }), weight: 8 },
    fc.record({
      path,
      edits: fc.array(fc.record({ search: texts(), replace: texts() }), { minLength: 1, maxLength: 2 }),
    }),
    fc.record({ path, delete: fc.constant(true) }),
    fc.record({ path, from: path }),
    fc.record({ path, executable: fc.boolean() }),
  );

/** A Coder's or a Documenter's replies, a few of which ask for an amendment. */
export const proposals = (path = paths()) =>
  fc.record({
    summary: fc.constant("Change"),
    changes: fc.uniqueArray(changes(path), { minLength: 1, maxLength: 3, selector: (change) => change.path }),
    needs: fc.oneof(
      { arbitrary: fc.constant([]), weight: 7 },
      fc.tuple(fc.record({ path, reason: fc.constant("Needed") })),
    ),
  });

/** A Senior Reviewer's replies, most of them merge-ready. */
export const reviews = () => {
  const score = fc.oneof({ arbitrary: fc.integer({ min: 2, max: 3 }), weight: 15 }, fc.integer({ min: 0, max: 3 }));
  return fc.record({
    scores: fc.record(Object.fromEntries(CRITERIA.map((criterion) => [criterion, score]))),
    findings: fc.constant([]),
  });
};

const several = <T>(reply: fc.Arbitrary<T>, length: number) =>
  fc.array(reply, { minLength: length, maxLength: length });

/** A project and a script long enough for any run on it. Batches mostly keep to the plan, so every ending is reached. */
export const scenarios = () =>
  fc.tuple(projects(), fc.uniqueArray(paths(), { minLength: 2, maxLength: 4 })).chain(([files, planned]) => {
    const path = fc.oneof({ arbitrary: fc.constantFrom(...planned), weight: 12 }, paths());
    const plan = plans(path).map((given) => ({ ...given, paths: [...given.paths, ...planned] }));
    const script: fc.Arbitrary<Script> = fc.record({
      planner: several(plan, 3),
      coder: several(proposals(path), 6),
      "senior-reviewer": several(reviews(), 3),
      documenter: several(proposals(path), 1),
    });
    return fc.record({ files: fc.constant(files), script });
  });
