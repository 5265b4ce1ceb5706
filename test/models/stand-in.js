#!/usr/bin/env node
// Plays the part of an agent CLI. Each start performs the next take in $TAKES, and adds what it was given to $STARTS.
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

const { TAKES, STARTS } = process.env;
const args = process.argv.slice(2);
const argumentOf = (flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);

const takes = JSON.parse(TAKES);
const earlier = readFileSync(STARTS, "utf8").split("\n").length - 1;
const { stdout = [], later, stderr = "", exit = 0, write = {}, recording = [] } = takes[earlier] ?? takes.at(-1);
const start = {
  args,
  input: readFileSync(0, "utf8"),
  env: { ...process.env, TAKES: undefined },
  files: readdirSync("."),
  policy: argumentOf("--policy") && readFileSync(argumentOf("--policy"), "utf8"),
};
appendFileSync(STARTS, `${JSON.stringify(start)}\n`);

const asLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
for (const [path, content] of Object.entries(write)) writeFileSync(path, content);
if (recording.length > 0) writeFileSync(argumentOf("--record-responses"), asLines(recording));
process.stderr.write(stderr);
process.stdout.write(`A notice that is not JSON\n${asLines([{ type: "a_future_event" }, ...stdout])}`);
if (later) setTimeout(() => process.stdout.write(asLines(later)), 1000);
if (exit === "never") setInterval(() => {}, 1000);
else process.exitCode = exit;
