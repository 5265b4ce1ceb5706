#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { shippedFile } from "../installation.ts";
import { Refusal } from "../refusal.ts";
import { EXIT, Terminal } from "./terminal.ts";

// Each command loads its own module, so that none pays at start-up for what the others need.

const LINGER_MS = 1000;
const RUN = 'a run\'s id, the start of one, or "last"';
const REACH_TEMPORAL = [
  "run",
  "resume",
  "answer",
  "cancel",
  "list",
  "status",
  "diff",
  "report",
  "artifacts",
  "apply",
  "export",
];

const { version, engines } = JSON.parse(readFileSync(shippedFile("package.json"), "utf8"));
const terminal = await Terminal.open(process.argv.includes("--json"));
const repeatable = (value: string, earlier: string[] = []) => [...earlier, value];
const reading = () => import("./read.ts");

const program = new Command("planbound")
  .description("Runs a coding task through staged agents and delivers only what the plan called for.")
  .version(version)
  .option("--json", "print one JSON value on stdout, and progress on stderr")
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: () => {} })
  .exitOverride();

const command = (name: string, description: string, example: string) =>
  program.command(name).description(description).addHelpText("after", `\nExample:\n  planbound ${example}`);

command("demo", "watch a whole run on a sample project, with no key and no network", "demo").action(async () =>
  (await import("./demo.ts")).demo(terminal),
);

command("init", "find the project's commands and your agents, and write planbound.yaml", "init")
  .option("--agent <name>", "the default agent, in place of the first that is found")
  .action(async (options) => (await import("./setup.ts")).init(terminal, options));

command("doctor", "check that a run can work here, and say how to mend what cannot", "doctor").action(async () =>
  (await import("./setup.ts")).doctor(terminal),
);

const driving = (...described: Parameters<typeof command>) =>
  command(...described)
    .option("--agent <[step=]name>", "a preset, a CLI such as claude, or PROVIDER/MODEL (repeatable)", repeatable)
    .option("--script <file>", "read every model reply from a YAML or JSON file")
    .option("--apply", "apply the change if the run succeeds")
    .option("--detach", "return once the run has begun, and let it go on in the background");

driving("run", "take a task through the seven stages, or another workflow", 'run "Cap retries at three" --agent claude')
  .argument("[task]", 'what should change, or "-" to read that from standard input')
  .option("--task-file <file>", "read the task from a file")
  .option("--workflow <name|file>", "a workflow in Markdown, YAML or TypeScript")
  .option("--input <json|file>", "the workflow's input")
  .option("--approve-plan", "wait for a person to approve each plan")
  .option("--test <command>", "the test command, in place of the configured or detected one")
  .option("--allow <glob>", "let only these paths change, in place of the configured ones (repeatable)", repeatable)
  .action(async (task, options) => (await import("./run.ts")).run(terminal, task, options));

driving("resume", "continue a run that was interrupted", "resume last --agent coder=codex")
  .argument("<run>", RUN)
  .action(async (run, options) => (await import("./run.ts")).resume(terminal, run, options));

driving("answer", "answer a run that waits for a person, and continue it", "answer last yes")
  .usage("[options] <run> [step] yes|no")
  .argument("<run>", RUN)
  .argument("<answer...>", "yes or no, after the step's name if several are waiting")
  .option("--note <text>", "something for the later steps of a Markdown workflow to read")
  .action(async (run, words, options) => (await import("./run.ts")).answer(terminal, run, words, options));

driving(
  "fork",
  "start a new run that keeps another's work, up to a step or to an edit of its workflow",
  "fork last --from coder --agent codex",
)
  .argument("<run>", RUN)
  .option("--from <step>", "the step to do again")
  .option("--attempt <number>", "which attempt at that step, if not the first")
  .action(async (run, options) => (await import("./run.ts")).fork(terminal, run, options));

command("cancel", "stop a run, wherever it is going on", "cancel last")
  .argument("<run>", RUN)
  .action(async (run, options) => (await import("./run.ts")).cancel(terminal, run, options));

command("check", "read a workflow and show how it would run, without running it", "check ship.flow.yaml")
  .argument("<workflow>", "a file, or a workflow's name")
  .option("--agent <[step=]name>", "as for run (repeatable)", repeatable)
  .action(async (workflow, options) => (await import("./check.ts")).check(terminal, workflow, options));

command("list", "list the runs in this checkout, newest first", "list").action(async (options) =>
  (await reading()).list(terminal, options),
);

command("status", "show how a run stands", "status last")
  .argument("<run>", RUN)
  .action(async (run, options) => (await reading()).status(terminal, run, options));

command("diff", "print a run's change as a patch", "diff last")
  .argument("<run>", RUN)
  .action(async (run, options) => (await import("./apply.ts")).diff(terminal, run, options));

command("report", "print a run's report as Markdown, fit for a pull request", "report last --html report.html")
  .argument("<run>", RUN)
  .option("--html [file]", "write one self-contained page with the diff, to the file or to standard output")
  .action(async (run, options) => (await import("./report.ts")).report(terminal, run, options));

command("ui", "watch and steer this checkout's runs in a browser", "ui --port 4400")
  .option("--port <number>", "the port on 127.0.0.1, if not any free one")
  .action(async (options) => (await import("./ui.ts")).ui(terminal, options));

command("review", "hold anyone's changes to a plan, by the rules alone", "review --plan plan.yaml --base origin/main")
  .requiredOption("--plan <file>", "a Planner's reply, in YAML or JSON")
  .option("--base <ref>", "review the commits since the branch left this ref too")
  .option("--staged", "review only what is about to be committed")
  .option("--github", "print each finding as a GitHub Actions annotation too")
  .action(async (options) => (await import("./review.ts")).review(terminal, options));

command("artifacts", "list the files that a run's steps passed on, or print one", "artifacts last spec.md")
  .argument("<run>", RUN)
  .argument("[name]", "the one to print")
  .action(async (run, name, options) => (await reading()).artifacts(terminal, run, name, options));

command("apply", "bring a run's change into your files", "apply last --branch retry-limit")
  .argument("<run>", RUN)
  .option("--branch <name>", "commit it to a new branch instead")
  .option("--unverified", "take the last approved batch of a run that did not succeed")
  .action(async (run, options) => (await import("./apply.ts")).apply(terminal, run, options));

command("export", "print a self-contained recording of a run, as JSON Lines", "export last > run.jsonl")
  .argument("<run>", RUN)
  .action(async (run, options) => (await import("./replay.ts")).exportRecording(terminal, run, options));

command("replay", "decide recorded runs again, with no model and no command", "replay run.jsonl")
  .argument("<recordings...>", "files made by export, or stored runs")
  .action(async (sources) => (await import("./replay.ts")).replayAll(terminal, sources));

command("clean", "remove old runs, their refs and scratch checkouts, but no unapplied work", "clean --older-than 7")
  .option("--older-than <days>", "how long a run or a checkout must have been idle", "30")
  .option("--force", "remove old runs that hold unapplied work too")
  .option("--dry-run", "only say what would be removed")
  .action(async (options) => (await import("./clean.ts")).cleanUp(terminal, options));

command("mcp", "serve the pipelines and workflows to an editor, over MCP on stdio", "mcp --agent claude")
  .option("--repo <folder>", "the repository to work in", ".")
  .option("--agent <[step=]name>", "as for run (repeatable)", repeatable)
  .option("--script <file>", "as for run")
  .action(async (options) => {
    const [{ serve }, { castingOf }] = await Promise.all([import("../mcp/server.ts"), import("./casting.ts")]);
    await serve(options.repo, castingOf(options), version);
  });

command("worker", "do the work of runs that are sent to Temporal", "worker --temporal localhost:7233 --slots 8")
  .option("--temporal <host:port>", "the Temporal server")
  .option("--namespace <name>", 'its namespace, if not "default"')
  .option("--task-queue <name>", 'the task queue to serve, if not "planbound" (repeatable)', repeatable)
  .option("--remote <name|url>", "the git remote through which runs are shared, if not this repository")
  .option("--slots <number>", "how many model calls and commands to run at once", "4")
  .action(async (options) => (await import("./worker.ts")).worker(terminal, options));

for (const reaching of program.commands.filter((declared) => REACH_TEMPORAL.includes(declared.name()))) {
  reaching
    .optionsGroup("Temporal:")
    .option("--temporal <host:port>", "use this Temporal server, and its workers")
    .option("--namespace <name>", 'its namespace, if not "default"')
    .option("--task-queue <name>", 'its task queue, if not "planbound"')
    .option("--no-temporal", "stay on this machine, whatever planbound.yaml says");
}

try {
  // npm only warns of this, and a version manager may pick an older Node in a project's folder.
  const oldestNode = Number(engines.node.replace(">=", ""));
  if (Number.parseInt(process.versions.node, 10) < oldestNode)
    throw new Refusal(`This is Node ${process.versions.node}. Run Planbound with Node ${oldestNode} or later.`);
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) terminal.fail(error);
  else if (error.code === "commander.help" && error.exitCode !== 0) process.exitCode = EXIT.refused;
  else if (error.exitCode !== 0) terminal.refuse(`${error.message.replace(/^error: /, "")}\nSee "planbound --help".`);
}

// A timer that a flow left running must not hold the process.
setTimeout(() => process.stdout.write("", () => process.exit()), LINGER_MS).unref();
