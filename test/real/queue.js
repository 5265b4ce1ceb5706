// Many runs of the seven stages, with an agent that takes a second over each reply.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { CRITERIA } from "../../dist/review/rubric.js";

const say = (reply) => `echo '${JSON.stringify(reply)}'`;
export const PLAN = { summary: "Plan", paths: ["a.js"] };
export const APPROVAL = { scores: Object.fromEntries(CRITERIA.map((criterion) => [criterion, 3])), findings: [] };

/** It notes each call that it answers, and writes the task's name into a.js. */
const AGENT = `#!/bin/sh
task=$(grep -o 'task-[0-9]*' | head -1)
sleep 1
case $PLANBOUND_STEP in
planner) ${say(PLAN)};;
coder) echo "$task" >a.js; echo Done;;
*) ${say(APPROVAL)};;
esac
echo "$task $PLANBOUND_STEP" >>"$SHARED/calls"`;

export const QUEUE_FILES = {
  "a.js": "1\n",
  "agent.sh": AGENT,
  "planbound.yaml": {
    agents: { slow: { command: "./agent.sh" } },
    defaultAgent: "slow",
    sandbox: false,
    test: "cat a.js",
  },
};

const client = ({ address }, { dir, env }, ...args) =>
  execFileSync(process.execPath, [join(import.meta.dirname, "queue-client.js"), address, ...args], {
    cwd: dir,
    env,
    encoding: "utf8",
  });

/** Starts runs as `run --detach` does. Gives their ids, in the order of their tasks. */
export const enqueue = (cluster, user, count) => client(cluster, user, "start", count).trim().split("\n");

/** Brings the user's journal up to date, as `status` does. */
export const copyRuns = (cluster, user, ids) => client(cluster, user, "copy", ...ids);
