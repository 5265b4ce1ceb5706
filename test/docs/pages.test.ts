import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { project, ROOT } from "../support/cli.ts";
import { MANUAL, pagesIn, read } from "./pages.ts";

const matchesOf = (text, pattern) => Array.from(text.matchAll(pattern), ([, found]) => found);

const anchorsOf = (page) =>
  matchesOf(read(page), /^#+ (.*)/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

it("every link leads to a file, and to a heading in it", () => {
  const broken = [...MANUAL, ...pagesIn("phases")].flatMap((page) =>
    matchesOf(read(page), /\]\((?!https?:)([^)]+)/g).flatMap((link) => {
      const [path, anchor] = link.split("#");
      const target = path ? join(dirname(page), path) : page;
      const isThere = fs.existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
      return isThere ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

it("every source file that the architecture names exists", () => {
  const named = matchesOf(read("docs/architecture.md"), /`(\w+\/[\w/-]+\.[jt]s)`/g);
  expect(named.length).toBeGreaterThan(15);
  expect(named.filter((path) => !["src", "."].some((top) => fs.existsSync(join(ROOT, top, path))))).toEqual([]);
});

it("the package exports nothing that the manual does not show", () => {
  const lists = matchesOf(read("src/index.ts") + read("src/testing/index.ts"), /\{([^}]*)\}/g);
  const names = matchesOf(lists.join(), /(?:type )?(\w+)/g);
  const shown = new Set(MANUAL.map(read).join().match(/\w+/g));
  expect(names).toContain("runWorkflow");
  expect(names.filter((name) => !shown.has(name))).toEqual([]);
});

it("the manual has every command and option", () => {
  const { planbound } = project({});
  const commands = matchesOf(planbound(["--help"]).stdout.split("Commands:")[1], /^ {2}(?!help)(\w+)/gm);
  expect(commands).toEqual(expect.arrayContaining(matchesOf(read("docs/commands.md"), /^\| `(run|ui|worker)\b/gm)));
  expect(commands.filter((name) => !read("docs/commands.md").includes(`\`${name}`))).toEqual([]);
  const options = matchesOf(read("src/cli/main.ts"), /ption\("(--[\w-]+)/g);
  expect(options).toContain("--approve-plan");
  expect(options.filter((option) => !MANUAL.some((page) => read(page).includes(option)))).toEqual([]);
});
