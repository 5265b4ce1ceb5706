import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "./support/cli.ts";
import { tempFolder } from "./support/files.ts";

const read = (page) => fs.readFileSync(join(ROOT, page), "utf8");

it.each(["README.md", "docs/library.md"])("the samples in %s run, and print what their comments say", (page) => {
  const cwd = tempFolder();
  fs.mkdirSync(join(cwd, "node_modules"));
  fs.symlinkSync(ROOT, join(cwd, "node_modules/planbound"));
  fs.symlinkSync(join(ROOT, "node_modules/fast-check"), join(cwd, "node_modules/fast-check"));
  const samples = Array.from(read(page).matchAll(/^```js\n(.*?)^```/gms), ([, code]) => code);
  expect(samples).not.toEqual([]);
  for (const input of samples) {
    const promised = Array.from(input.matchAll(/^console\.log.* \/\/ (.*)/gm), ([, line]) => `${line}\n`).join("");
    const env = { PATH: process.env.PATH };
    expect(execFileSync(process.execPath, ["--input-type=module"], { cwd, env, input, encoding: "utf8" })).toBe(
      promised,
    );
  }
});

it("every link in the docs leads to a file", () => {
  const pages = ["docs", "phases"].flatMap((folder) =>
    fs
      .readdirSync(join(ROOT, folder), { recursive: true })
      .flatMap((name) => (name.endsWith(".md") ? `${folder}/${name}` : [])),
  );
  const targets = ["README.md", ...pages].flatMap((page) =>
    Array.from(read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g), ([, target]) => join(dirname(page), target)),
  );
  expect(targets.filter((target) => !fs.existsSync(join(ROOT, target)))).toEqual([]);
});
