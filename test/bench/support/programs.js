import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** A path from the folder of the benchmarks. */
export const benchPath = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const COMMAND = benchPath("../../dist/bundle/cli/main.js");

/** Nothing of the user's reaches what is measured: no keys, no git settings and no Node options. */
export const bareEnvironment = (home) => ({ PATH: process.env.PATH, HOME: home });

export const NO_TELEMETRY = {
  DO_NOT_TRACK: "1",
  LANGCHAIN_TRACING_V2: "false",
  LANGSMITH_TRACING: "false",
  MASTRA_TELEMETRY_DISABLED: "1",
  OTEL_SDK_DISABLED: "true",
};

/** Gives the program's output. It must end with status 0, or else by the signal that is named. */
export function execute(program, args, { endsBy = 0, ...options } = {}) {
  const ended = spawnSync(program, args, { encoding: "utf8", maxBuffer: Infinity, ...options });
  if (ended.error) throw ended.error;
  const ending = ended.signal ?? ended.status;
  if (ending === endsBy) return ended.stdout;
  throw new Error(`${[program, ...args].join(" ")} ended with ${ending}.\n${ended.stderr}${ended.stdout.slice(-2000)}`);
}

/** Node's own options are handed on, so that `--cpu-prof` reaches the process that does the work. */
export const node = (args, options) => execute(process.execPath, [...process.execArgv, ...args], options);

/** Otherwise what was written earlier is flushed during the next measurement, and slows its syncs. */
export const flushDisks = () => execute("sync", []);
