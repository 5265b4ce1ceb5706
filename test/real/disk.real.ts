import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { MAIN } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/files.ts";
import { plan, review } from "../support/runs.ts";

/** The first call of `step` leaves no byte free on the disk that holds the repository. */
const agentFilling = (step) => `#!/bin/sh
echo $PLANBOUND_STEP >>~/calls; cat >/dev/null
[ $PLANBOUND_STEP = coder ] && echo 2 >a.txt
[ $PLANBOUND_STEP = ${step} ] && mkdir ~/filled 2>/dev/null && cat /dev/zero >~/disk/ballast 2>/dev/null
cat ~/$PLANBOUND_STEP.json`;

const SESSION = `
mount -t tmpfs -o size=4m tmpfs disk && mkdir disk/project && cd disk/project || exit
git init -q; echo 1 >a.txt; cp ~/planbound.yaml .
planbound() { node ${MAIN} "$@" 2>&1; echo "exit $?"; }
planbound run Go; planbound resume last
rm ../ballast; echo Freed
planbound resume last
cat /dev/zero >../ballast 2>/dev/null; planbound apply last; cat a.txt; rm ../ballast
planbound apply last; cat a.txt; planbound replay last; echo $(cat ~/calls)`;

it.each([
  ["coder", "planner coder coder senior-reviewer"],
  ["senior-reviewer", "planner coder senior-reviewer senior-reviewer"],
])("a disk that fills during the %s loses only the call that was out", (step, calls) => {
  const home = tempFolder();
  writeFiles(home, {
    "disk/.keep": "",
    "agent.sh": agentFilling(step),
    "planbound.yaml": JSON.stringify({ agents: { mine: { command: `${home}/agent.sh` } }, defaultAgent: "mine" }),
    "planner.json": JSON.stringify(plan(["a.txt"])),
    "coder.json": "Done",
    "senior-reviewer.json": JSON.stringify(review()),
  });
  const said = execFileSync("unshare", ["--mount", "sh", "-c", SESSION], {
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home },
    encoding: "utf8",
  });
  expect(said).toMatch(
    /disk is full.*planbound resume \w+.*exit 1.*Freed.*succeeded.*exit [12]\n1\n.*exit 0\n2\n.*same decisions/s,
  );
  expect(said.trimEnd().split("\n").at(-1)).toBe(calls);
});
