import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { defaultPayloadConverter } from "@temporalio/client";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { codecFor } from "../../src/temporal/codec.ts";
import { Courier } from "../../src/temporal/courier.ts";
import { extendLedger, findLedger, readLedger, shipmentOf } from "../../src/temporal/ledger.ts";
import { Git } from "../../src/workspace/git/git.ts";
import { project } from "../support/cli.ts";

/** Two clones, and the remote between them. */
function clones() {
  const user = project({ "a.js": "1\n" });
  const [remote, other] = [join(user.home, "remote.git"), join(user.home, "other")];
  user.git("clone", "-q", "--bare", ".", remote);
  user.git("clone", "-q", "--no-local", remote, other);
  const [ours, theirs] = [user.dir, other].map((dir) => ({ git: new Git(dir), hash: "sha1", remote }));
  return {
    user,
    ours,
    theirs,
    onRemote: (...args) => execFileSync("git", ["-C", remote, ...args], { encoding: "utf8" }),
  };
}

it("gives another clone the entries from any position, however they were grouped", async () => {
  const { ours, theirs } = clones();
  let runs = 0;
  const groupings = fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 3 });
  const property = fc.property(groupings, async (sizes) => {
    const run = `run${runs++}`;
    const [writer, reader] = [new Courier(ours, run), new Courier(theirs, run)];
    const [entries, ledgers] = [[], []];
    for (const size of sizes) {
      const group = Array.from({ length: size }, (_, index) => ({ run, position: entries.length + index }));
      entries.push(...group);
      ledgers.push(await extendLedger(writer, ledgers.at(-1), group, await writer.sharedCommits()));
    }
    await writer.send(ledgers.map(shipmentOf));
    const found = await findLedger(reader);
    expect(found).toEqual(ledgers.at(-1));
    for (let from = 0; from <= entries.length; from++)
      expect(await readLedger(reader, found, from)).toEqual(entries.slice(from));
  });
  await fc.assert(property, { numRuns: 5 });
});

it("builds on no commit that the remote lacks", async () => {
  const { user, ours } = clones();
  const pushed = user.git("rev-parse", "HEAD").trim();
  user.git("commit", "-qm", "Private", "--allow-empty");
  expect(await new Courier(ours, "run").sharedCommits()).toEqual([pushed]);
  user.git("checkout", "-q", "--orphan", "unrelated");
  expect(await new Courier(ours, "run").sharedCommits()).toEqual([]);
});

it("keeps a large payload on the remote, and leaves a small one alone", async () => {
  const { ours, theirs, onRemote } = clones();
  const payloads = [10, 3_000_000].map((size) => ({
    metadata: { encoding: Buffer.from("json/plain") },
    data: Buffer.alloc(size, "x"),
  }));
  const context = { workflowId: "planbound-abc" };
  const encoded = await codecFor(ours).encode(payloads, context);
  expect(encoded[0]).toBe(payloads[0]);
  expect(encoded[1].data.length).toBeLessThan(100);
  expect(onRemote("for-each-ref", "refs/planbound")).toContain("refs/planbound/abc/payload-");
  const [small, large] = await codecFor(theirs).decode(encoded, context);
  expect([small, large.metadata, large.data.equals(payloads[1].data)]).toEqual([
    payloads[0],
    payloads[1].metadata,
    true,
  ]);
});

it("needs no remote to encode a result that was sent ahead", async () => {
  const { ours, onRemote } = clones();
  const [link, result] = [{ ...ours }, { stdout: "x".repeat(70_000) }];
  const codec = codecFor(link);
  await codec.sendAhead("abc", result);
  link.remote = "/nowhere";
  const [{ metadata }] = await codec.encode([defaultPayloadConverter.toPayload(result)], {
    workflowId: "planbound-abc",
  });
  expect(onRemote("for-each-ref", "refs/planbound")).toContain(`payload-${metadata["planbound-commit"]}`);
});
