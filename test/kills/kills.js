// Kills the built command at random moments in real repositories, and checks what is left each time.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { durableJournal } from "../../dist/bundle/index.js";
import { CRITERIA } from "../../dist/review/rubric.js";
import { randomFrom } from "../simulation/world.js";

const MAIN = join(import.meta.dirname, "../../dist/bundle/cli/main.js");
const NAMES = Array.from({ length: 150 }, (_, index) => `src/${index}.txt`);
const PLAN = { summary: "Renew", paths: [...NAMES, "new/"] };
const REVIEW = { scores: Object.fromEntries(CRITERIA.map((criterion) => [criterion, 3])) };

/** Each call notes itself, and leaves a child behind that only Planbound can end. */
const AGENT = `#!/bin/sh
echo $PLANBOUND_STEP >>~/calls; cat >/dev/null
setsid sleep 600 >/dev/null 2>&1 </dev/null &
[ $PLANBOUND_STEP = coder ] && { for file in src/*; do echo new >>$file; done; mkdir new; echo new >new/file; }
sleep 0.03; cat ~/$PLANBOUND_STEP.json`;

export function newUser() {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "planbound-kills-")));
  const dir = join(home, "project");
  const env = { PATH: process.env.PATH, HOME: home };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
      cwd: dir,
      env,
      encoding: "utf8",
    });
  const config = {
    agents: { mine: { command: "../agent.sh" } },
    defaultAgent: "mine",
    sandbox: false,
    test: "sleep 0.03",
  };
  fs.mkdirSync(join(dir, "src"), { recursive: true });
  fs.writeFileSync(join(home, "agent.sh"), AGENT, { mode: 0o755 });
  for (const [step, reply] of Object.entries({ planner: PLAN, coder: "Done", "senior-reviewer": REVIEW }))
    fs.writeFileSync(join(home, `${step}.json`), JSON.stringify(reply));
  for (const name of NAMES) fs.writeFileSync(join(dir, name), `${name}\n`);
  fs.writeFileSync(join(dir, "planbound.yaml"), JSON.stringify(config));
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Start");
  // Work of the user's own that exists nowhere else.
  fs.appendFileSync(join(dir, NAMES[0]), "mine\n");
  fs.writeFileSync(join(dir, "notes.txt"), "mine\n");

  /** Resolves to null if it was killed. With `trigger`, the delay starts once that is true. */
  async function planbound(args, delayMs, trigger = () => true) {
    const child = spawn(process.execPath, [MAIN, ...args, "--json"], {
      cwd: dir,
      env,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const ending = Promise.all([text(child.stdout), once(child, "exit")]);
    if (delayMs !== undefined) {
      while (child.exitCode === null && !trigger()) await setTimeout(1);
      await Promise.race([ending, setTimeout(delayMs)]);
      child.kill("SIGKILL");
    }
    const [output] = await ending;
    return child.signalCode ? null : JSON.parse(output);
  }
  return { home, dir, git, planbound, remove: () => fs.rmSync(home, { recursive: true, force: true }) };
}

const filesIn = (dir) =>
  Object.fromEntries(
    fs
      .readdirSync(dir)
      .filter((name) => name !== ".git")
      .flatMap((name) =>
        fs.statSync(join(dir, name)).isFile()
          ? name
          : fs.readdirSync(join(dir, name), { recursive: true }).map((path) => `${name}/${path}`),
      )
      .filter((path) => fs.statSync(join(dir, path)).isFile())
      .map((path) => [path, fs.readFileSync(join(dir, path), "utf8")]),
  );

/** Gives the watchdog ten seconds to make a check hold. */
async function soon(check) {
  for (const deadline = Date.now() + 10_000; ; await setTimeout(20)) {
    try {
      return check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** The agents' processes are known by their home, which only this user has. */
async function checkNoOrphans({ home }) {
  const isOurs = (pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/environ`, "latin1").split("\0").includes(`HOME=${home}`);
    } catch {
      return false;
    }
  };
  const orphans = () => fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name) && isOurs(name));
  await soon(() => assert.deepEqual(orphans(), [], "Processes outlived the run."));
}

async function finishedSteps({ dir }) {
  const journal = durableJournal(dir);
  const [run] = await journal.list();
  const decisions = run ? (await journal.read(run.id)).flatMap((entry) => entry.decisions) : null;
  await journal.close();
  return decisions?.filter(({ outcome }) => outcome === "done").map(({ step }) => step);
}

async function killRun(user, random, counts) {
  const stateOf = () => [filesIn(user.dir), user.git("ls-files", "--stage"), user.git("for-each-ref", "refs/heads")];
  const before = stateOf();
  const calls = join(user.home, "calls");
  for (let run = null, spanMs = 900; ; spanMs *= 1.1) {
    const finished = await finishedSteps(user);
    fs.writeFileSync(calls, "");
    run = await user.planbound(finished ? ["resume", "last"] : ["run", "Renew"], random() * spanMs);
    await checkNoOrphans(user);
    assert.deepEqual(stateOf(), before, "The user's checkout changed before apply.");
    const repeated = fs
      .readFileSync(calls, "utf8")
      .split("\n")
      .filter((step) => finished?.includes(step));
    assert.deepEqual(repeated, [], "A finished step was repeated.");
    if (run)
      return assert.deepEqual([run.error, run.status, run.changed.length], [undefined, "succeeded", NAMES.length + 1]);
    counts.run += 1;
  }
}

async function killApply(user, random, counts) {
  const before = filesIn(user.dir);
  const after = {
    ...before,
    ...Object.fromEntries(NAMES.map((name) => [name, `${before[name]}new\n`])),
    "new/file": "new\n",
  };
  for (let tries = 0; tries < 3; tries++) {
    // Most kills are aimed at the moments in which files are being moved.
    const earlier = fs.readdirSync(user.dir);
    const isMoving = () =>
      fs
        .readdirSync(user.dir)
        .some((name) => !earlier.includes(name) && fs.existsSync(join(user.dir, name, "plan.json")));
    const isAimed = random() < 0.6;
    if (await user.planbound(["apply", "last"], random() * (isAimed ? 8 : 300), isAimed ? isMoving : undefined)) break;
    if (isMoving()) counts.halfway += 1;
    counts.apply += 1;
    const isWhole = (files) => [before, after].some((whole) => isDeepStrictEqual(files, whole));
    await soon(() => assert(isWhole(filesIn(user.dir)), "An apply was left half done."));
    await checkNoOrphans(user);
  }
  assert.equal((await user.planbound(["apply", "last"])).error, undefined);
  assert.deepEqual(filesIn(user.dir), after, "A file was lost or left over.");
}

export async function killUntil(kills, firstSeed = 0) {
  const counts = { run: 0, apply: 0, halfway: 0, repositories: 0 };
  for (let seed = firstSeed; counts.run + counts.apply < kills; seed++) {
    const [user, random] = [newUser(), randomFrom(seed, "kills")];
    await killRun(user, random, counts);
    await killApply(user, random, counts);
    assert.equal((await user.planbound(["replay", "last"])).status, "succeeded");
    user.git("fsck", "--no-dangling");
    user.remove();
    counts.repositories += 1;
  }
  return counts;
}

export async function runAtOnce(count) {
  const user = newUser();
  const runs = await Promise.all(
    Array.from({ length: count }, (_, index) => user.planbound(["run", `Renew ${index}`])),
  );
  assert.deepEqual(
    runs.map(({ error, reason, tree }) => error ?? reason ?? tree),
    Array(count).fill(runs[0].tree),
  );
  assert.equal((await user.planbound(["list"])).filter(({ status }) => status === "succeeded").length, count);
  await checkNoOrphans(user);
  user.remove();
  return count;
}
