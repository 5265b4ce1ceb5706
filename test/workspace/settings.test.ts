import { setTimeout } from "node:timers/promises";
import { expect, it } from "vitest";
import { judgeChanges } from "../../src/runtime/judge.ts";
import { Courier } from "../../src/temporal/courier.ts";
import { Git } from "../../src/workspace/git/git.ts";
import { newRepo, stubEnv } from "../support/repos.ts";

// What a user has set for their own work with git must not change what Planbound does.

it("runs the user's own version of a filter, and never a model's", async () => {
  const rot = "#!/bin/sh\ntr a-z n-za-m\n";
  const repo = newRepo({ "tools/rot": rot, ".gitattributes": "a.cfg filter=rot\n" });
  repo.sh("git config filter.rot.smudge tools/rot; git config filter.rot.clean tools/rot");
  repo.commit({ "a.cfg": "plain\n" });
  const { sh, treeWith } = await repo.open();
  expect(await sh("cat a.cfg; rm a.cfg")).toBe("plain");
  const tree = await treeWith({ "tools/rot": { executable: "#!/bin/sh\necho theirs\n" } });
  await sh("rm a.cfg", { tree });
  expect(await sh("cat a.cfg", { tree })).toBe("plain");
});

it("sees an edit that keeps a file's size and time, though git is told to look no closer", async () => {
  const repo = newRepo({ a: "v=1\n" });
  repo.sh("git config core.checkStat minimal; touch -t 202001010000 a; git add a");
  await setTimeout(10);
  repo.sh("echo v=2 > new; touch -r a new; mv new a");
  expect(await repo.seen()).toEqual({ a: "v=2\n" });
});

it("rejects an unplanned change to a submodule that git is told to ignore", async () => {
  const repo = newRepo({ ".gitmodules": '[submodule "lib"]\n\tpath = lib\n\turl = ./lib\n\tignore = all\n' });
  const pointAt = (digit) => repo.git("update-index", "--add", "--cacheinfo", `160000,${digit.repeat(40)},lib`);
  pointAt("1");
  repo.git("commit", "-qm", "Add it", "--allow-empty");
  pointAt("2");
  const { findings } = await judgeChanges(repo.root, { paths: [] }, { staged: true });
  expect(findings).toMatchObject([{ rule: "unplanned-path", path: "lib" }]);
});

it("keeps the line endings of a lockfile that is stored with CRLF", async () => {
  const repo = newRepo({ lock: "a\r\nb\r\n" });
  repo.git("config", "core.autocrlf", "input");
  const { files } = await (await repo.open()).job("printf 'c\\r\\n' >> lock", { collect: ["lock"] });
  expect(String(files.get("lock"))).toBe("a\r\nb\r\nc\r\n");
});

it("leaves its own temporary files out, where those lie within the project", async () => {
  const repo = newRepo({ a: "a", "tmp/kept": "" });
  stubEnv({ TMPDIR: repo.path("tmp") });
  expect(Object.keys(await repo.seen())).toEqual(["a", "tmp/kept"]);
});

it("labels a branch's message as the UTF-8 that it is", async () => {
  const repo = newRepo();
  repo.git("config", "i18n.commitEncoding", "ISO-8859-1");
  await repo.apply({ ...(await repo.deliver({ b: "b" })), summary: "Größe" }, { branch: "new" });
  expect(repo.git("log", "-1", "--format=%s", "--encoding=UTF-8", "new")).toBe("Größe");
});

it("shares a run with workers whatever is set for pushes, and fires no hook of its own repository", async () => {
  const repo = newRepo();
  repo.sh("git init -q --bare ../remote; git remote add --mirror=push origin ../remote; git config push.pushOption x");
  repo.write({ ".git/hooks/pre-receive": "#!/bin/sh\nexit 1\n" });
  const shipment = { name: "kit", commit: repo.git("rev-parse", "HEAD") };
  for (const remote of [".", "origin"]) {
    const courier = new Courier({ git: new Git(repo.root), hash: "sha1", remote }, "run");
    await courier.send([{ ...shipment, name: "old" }]);
    await courier.send([shipment], ["old", "never-sent"]);
    expect(await courier.find("*")).toEqual([shipment]);
  }
});
