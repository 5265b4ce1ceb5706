import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { reviewBatch } from "../../src/index.ts";
import { changes, paths, plans, projects, texts } from "../../src/testing/index.ts";
import { judge } from "../support/runs.ts";

const shuffled = (items) => fc.shuffledSubarray(items, { minLength: items.length });
const pathsIn = (plan) => [...plan.paths, ...plan.docs].map((entry) => entry.path ?? entry);

describe("the path rule", () => {
  const plansWithBatches = plans().chain((plan) => {
    const path = fc.oneof(paths(), ...pathsIn(plan).map((planned) => fc.constant(planned)));
    return fc.tuple(fc.constant(plan), fc.uniqueArray(path, { minLength: 1, maxLength: 4 }));
  });

  it("approves exactly the batches within the plan, and names every stray", () =>
    fc.assert(
      fc.property(plansWithBatches, ([plan, batch]) => {
        const strays = batch.filter((path) => !pathsIn(plan).includes(path));
        const { approved, findings } = reviewBatch({ plan, batch });
        expect(approved).toBe(strays.length === 0);
        expect(findings.map(({ rule, path }) => [rule, path])).toEqual(strays.map((path) => ["unplanned-path", path]));
      }),
    ));

  it("does not depend on the order of the plan or of the batch", () =>
    fc.assert(
      fc.property(plansWithBatches, fc.gen(), ([plan, batch], draw) => {
        const reordered = { plan: { ...plan, paths: draw(shuffled, plan.paths) }, batch: draw(shuffled, batch) };
        expect(new Set(reviewBatch(reordered).findings)).toEqual(new Set(reviewBatch({ plan, batch }).findings));
      }),
    ));

  it("rejects any batch once a stray path is added, whatever its name", () =>
    fc.assert(
      fc.property(plans(), fc.oneof(paths(), fc.string({ unit: "binary" })), (plan, stray) => {
        fc.pre(!pathsIn(plan).includes(stray));
        const { approved, findings } = reviewBatch({ plan, batch: [...pathsIn(plan), { path: stray }] });
        expect([approved, findings.map(({ path }) => path)]).toEqual([false, [stray]]);
      }),
    ));

  it("lets a folder entry admit the new files beneath it, and no others", () =>
    fc.assert(
      fc.property(paths(), fc.constantFrom("added", "modified"), (path, change) => {
        const { approved } = reviewBatch({ plan: { paths: ["src/", "/", "./"] }, batch: [{ path, change }] });
        expect(approved).toBe(change === "added" && path.startsWith("src/"));
      }),
    ));
});

describe("a whole batch", () => {
  it("gets the same findings and the same files in any order", () => {
    const few = fc.constantFrom("a.js", "A.js", "b.py", "c.md", "src", "src/a.js");
    return fc.assert(
      fc.property(projects(), fc.array(changes(few), { maxLength: 4 }), fc.gen(), async (files, batch, draw) => {
        const given = { files, paths: ["a.js", "A.js", "b.py", "src", "src/a.js"] };
        const reordered = draw(shuffled, batch);
        const [first, second] = [
          await judge({ ...given, changes: batch }),
          await judge({ ...given, changes: reordered }),
        ];
        expect([second.rules, second.files]).toEqual([first.rules, first.files]);
      }),
    );
  });
});

describe("an edit", () => {
  it("changes no byte outside itself", () =>
    fc.assert(
      fc.property(
        fc.array(texts(), { minLength: 2, maxLength: 5 }),
        texts(),
        fc.boolean(),
        async (between, inner, reverse) => {
          const sites = between.slice(1).map((_, index) => index);
          const weave = (site) => between.map((text, index) => (index > 0 ? site(index - 1) : "") + text).join("");
          const edits = sites.map((site) => ({
            search: `<${site}${inner.replaceAll("\r\n", "\n")}>`,
            replace: `$&${site}`,
          }));
          const { files } = await judge({
            files: { "f.txt": { executable: weave((site) => `<${site}${inner}>`) }, "other.txt": inner },
            changes: [{ path: "f.txt", edits: reverse ? edits.reverse() : edits }],
            paths: [{ path: "f.txt", action: "rewrite" }],
          });
          expect(files).toEqual({ "f.txt": { executable: weave((site) => `$&${site}`) }, "other.txt": inner });
        },
      ),
    ));
});
