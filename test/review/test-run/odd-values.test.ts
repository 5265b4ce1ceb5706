import * as fc from "fast-check";
import { stringify } from "smol-toml";
import { expect, it } from "vitest";
import { runChangersAmong } from "../source/verdict.ts";

const { any } = fc.letrec((tie) => ({
  any: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("a", "posargs", true, false, 1.5, 2n ** 62n, new Date(0)),
    fc.array(tie("any"), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom("replace", "default", "name"), tie("any")),
  ),
}));

/** A table with some of these keys, or anything else in its place. */
const table = (keys) => fc.oneof(any, { weight: 8, arbitrary: fc.record(keys, { requiredKeys: [] }) });
const list = (item) => fc.oneof(any, { weight: 8, arbitrary: fc.array(item, { minLength: 1, maxLength: 2 }) });

const target = table({ name: any, path: any, harness: any, "required-features": any });
const argument = table({ replace: fc.constant("posargs"), default: any });
const env = table({ commands: list(list(argument)), ignore_outcome: any });
const pytest = table({ addopts: any, ini_options: table({ addopts: any }) });
const tox = table({ env_list: any, env_run_base: env, env: table({ py: env }), legacy_tox_ini: any });

it.each([
  [
    "Cargo.toml",
    fc.record({
      package: table({ autotests: any, edition: any }),
      workspace: table({ "default-members": any }),
      features: any,
      lib: target,
      test: list(target),
    }),
  ],
  ["pyproject.toml", fc.record({ tool: table({ pytest, tox }) })],
])("passes a new comment in a %s, whatever its settings hold", (path, documents) =>
  fc.assert(
    fc.property(documents.map(stringify), documents.map(stringify), async (text, other) => {
      const files = { [path]: text, "tests/a.rs": "" };
      expect(await runChangersAmong(files, { [path]: `# why\n${text}` })).toEqual([]);
      // Any other change gets a verdict too, and does not end the run.
      const noShorter = text.replace(/.*\n/g, "#\n") + other;
      expect([[], [path]]).toContainEqual(await runChangersAmong(files, { [path]: noShorter }));
    }),
  ),
);
