import fs from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { memoryJournal } from "../../src/index.ts";
import { project } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { plan, proposal, put, runScript } from "../support/runs.ts";

const scriptFor = (content) => ({ planner: [plan(["a.txt"])], coder: [proposal(put("a.txt", content))] });

it("clean removes what is old, but lists unapplied work and keeps it unless forced", () => {
  const user = project({ "a.txt": "1\n" });
  const run = (content, ...flags) =>
    user.planbound([
      "run",
      "Go",
      "--script",
      user.save("s.json", scriptFor(content)),
      "--test",
      "true",
      "--json",
      ...flags,
    ]).json;
  const [applied, unapplied] = [run("2\n", "--apply"), run("3\n")];
  const clean = (...flags) => user.planbound(["clean", "--json", ...flags]);
  expect(clean().json).toEqual({ removed: [], unapplied: [], checkouts: 0 });
  expect(clean("--older-than", "soon").code).toBe(2);
  expect(clean("--older-than", "0", "--force", "--dry-run").json.removed).toHaveLength(2);

  const { json, stderr } = clean("--older-than", "0d");
  expect(json).toMatchObject({
    removed: [applied.id],
    unapplied: [{ id: unapplied.id, changed: ["a.txt"] }],
    checkouts: 1,
  });
  expect(stderr).toContain(`${unapplied.id}  Go: a change that was never applied`);
  expect(user.git("for-each-ref")).not.toContain(applied.id);
  user.git("gc", "-q", "--prune=now");
  const fork = user.planbound(["fork", "last", "--from", "tester", "--json"]).json;
  expect([fork.tree, user.planbound(["replay", unapplied.id]).code]).toEqual([unapplied.tree, 0]);

  expect(clean("--older-than", "0", "--force").json.removed).toEqual([fork.id, unapplied.id]);
  expect(user.git("for-each-ref", "refs/planbound")).toBe("");
  expect(fs.readFileSync(join(user.dir, ".git/planbound/journal.db"), "latin1")).not.toContain(applied.id);
});

it("a file past the limit is refused by name, under a small heap, whoever reads or makes it", () => {
  const user = project({ "a.txt": "1\n", "big.bin": Buffer.alloc(33 * 2 ** 20) });
  const env = { ...user.env, NODE_OPTIONS: "--max-old-space-size=96" };
  const script = user.save("s.json", {
    planner: [plan(["a.txt"])],
    coder: [proposal({ path: "big.bin", delete: true })],
  });
  expect(user.planbound(["run", "Go", "--script", script, "--json"], { env }).json.reason).toMatch(
    /big\.bin has 33 MiB.*32 MiB/,
  );

  // The file is sparse, and git would take minutes to read it.
  const agent = `#!/bin/sh\n[ $PLANBOUND_STEP = coder ] && truncate -s 100G a.txt; echo '${JSON.stringify(plan(["a.txt"]))}'`;
  writeFiles(user.dir, {
    "agent.sh": agent,
    "planbound.yaml": "{ agents: { a: { command: ./agent.sh } }, defaultAgent: a }",
  });
  expect(user.planbound(["run", "Go", "--json"], { env }).json.reason).toContain("a.txt has 102400 MiB");
});

it("a reply or a batch past its limit is refused", async () => {
  const running = (reply) => runScript({ script: { ...scriptFor(""), coder: [reply, reply, reply] } });
  expect((await running("x".repeat(2 ** 25 + 1))).reason).toContain("over the limit of 33554432 characters");
  const changes = Array.from({ length: 50_001 }, (_, index) => put(`${index}`, ""));
  expect(
    (await runScript({ script: { ...scriptFor(""), coder: [{ changes }, proposal(put("a.txt", ""))] } })).changed,
  ).toEqual(["a.txt"]);
});

it("a journal that cannot be written stops the run with the way to go on", async () => {
  const journal = memoryJournal();
  const append = (appendage) =>
    appendage.position > 0 ? Promise.reject(new Error("disk is full")) : journal.append(appendage);
  await expect(runScript({ script: scriptFor(""), journal: { ...journal, append } })).rejects.toThrow(
    /disk is full.*planbound resume \w+/,
  );
});
