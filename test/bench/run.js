// node test/bench/run.js [JOB…] [--no-rivals] [--smoke] [--rounds N] [--keep FOLDER] [--json] [--list]
//
// JOB          A regular expression that must match a job's whole name. With none, every job runs.
// --no-rivals  Leaves out the other engines, and so does not need them.
// --smoke      Tiny sizes, once. Results are checked, but no target is judged.
// --rounds     How many processes measure each figure, of which the median counts.
// --keep       Builds the large fixtures there and leaves them for the next time. Empty it when a stored format changes.
//
// Stores are made in the system's temporary folder. If that is in memory, set TMPDIR to a folder on a disk.
// A wrong result ends the benchmark with status 1. A missed target does not.
import { setImmediate } from "node:timers/promises";
import { JOBS } from "./jobs/index.js";
import { asMarkdown, describeMachine, summarise } from "./report.js";
import { temporaryFolder } from "./support/folders.js";
import { options, positionals, size } from "./support/options.js";
import { bareEnvironment, benchPath, execute, flushDisks } from "./support/programs.js";
import { refuse } from "./support/refuse.js";
import { requireRivals, rivalVersions } from "./support/rivals.js";

function chooseJobs(patterns) {
  const names = Object.keys(JOBS);
  if (patterns.length === 0) return names;
  const matching = (pattern) => {
    const found = names.filter((name) => new RegExp(`^(?:${pattern})$`).test(name));
    return found.length > 0 ? found : refuse(`No job matches "${pattern}". See them with --list.`);
  };
  return [...new Set(patterns.flatMap(matching))];
}

const labelsOf = ({ contenders }) =>
  Object.keys(contenders).filter((label) => !(options["no-rivals"] && contenders[label].rival));

function measureApart(name, label, { home, keep }) {
  if (!options.smoke) flushDisks();
  const args = [benchPath("measure.js"), name, label, "--keep", keep, ...size([], ["--smoke"])];
  // Its temporary folders go with the home, even if it is killed.
  const output = execute(process.execPath, args, { env: { ...bareEnvironment(home), TMPDIR: home } });
  const figure = Number.parseFloat(output);
  if (!Number.isFinite(figure)) throw new Error(`${name} gave no figure for ${label}, but: ${output}`);
  return figure;
}

async function runJob(name, folders) {
  const job = JOBS[name];
  const labels = labelsOf(job);
  const samples = Object.fromEntries(labels.map((label) => [label, []]));
  const start = performance.now();
  for (let round = 0; round < Number(options.rounds ?? size(job.rounds ?? 3, 1)); round++) {
    // The contenders take turns, and change order, so that a drift in the machine's speed touches them alike.
    for (const label of round % 2 ? labels.toReversed() : labels) {
      samples[label].push(measureApart(name, label, folders));
      // A signal is only heard between turns of the event loop.
      await setImmediate();
    }
  }
  console.error(`${name} took ${((performance.now() - start) / 1000).toFixed(1)} s`);
  return summarise(name, job, samples, !options.smoke);
}

async function runJobs(names) {
  if (!/^[1-9]\d*$/.test(options.rounds ?? "1")) refuse("--rounds takes a whole number from 1.");
  const hasRivals = names.some((name) => labelsOf(JOBS[name]).some((label) => JOBS[name].contenders[label].rival));
  if (hasRivals) requireRivals();
  const folders = { home: temporaryFolder(), keep: options.keep ?? temporaryFolder() };
  const jobs = [];
  for (const name of names) jobs.push(await runJob(name, folders));
  const results = { machine: describeMachine(), rivals: hasRivals ? rivalVersions() : {}, jobs };
  return options.json ? JSON.stringify(results, null, 2) : asMarkdown(results);
}

const names = chooseJobs(positionals);
console.log(
  options.list ? names.map((name) => `${name.padEnd(18)}${JOBS[name].title}`).join("\n") : await runJobs(names),
);
