import { spawn } from "node:child_process";
import { Refusal } from "../../refusal.ts";

/** Even plumbing commands fire hooks and follow settings that were meant for the user's own work. */
const NEUTRAL_SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.ignoreStat=false",
  "core.safecrlf=false",
  "submodule.recurse=false",
].flatMap((setting) => ["-c", setting]);

const AIMS_GIT = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|NAMESPACE|\w*OBJECT_DIRECTOR\w+|\w+_PATHSPECS)$/;

/** Inside a git hook, inherited variables would aim every git command at the user's own index. */
export const environmentOutsideGit = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !AIMS_GIT.test(name)));

export interface GitOptions {
  readonly input?: string | Uint8Array;
  readonly env?: NodeJS.ProcessEnv;
}

export interface GitExit {
  readonly exitCode: number | null;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** Runs git in one place with the same leading arguments and environment, and never through a shell. */
export class Git {
  readonly #cwd: string;
  readonly #leading: readonly string[];
  readonly #env: NodeJS.ProcessEnv;

  constructor(cwd: string, leading: readonly string[] = [], env: NodeJS.ProcessEnv = {}) {
    this.#cwd = cwd;
    this.#leading = leading;
    this.#env = { ...environmentOutsideGit(), LC_ALL: "C", ...env };
  }

  /** For commands whose exit status is an answer. */
  attempt(args: readonly string[], { input, env }: GitOptions = {}): Promise<GitExit> {
    return new Promise((resolve, reject) => {
      const child = spawn("git", ["-C", this.#cwd, ...NEUTRAL_SETTINGS, ...this.#leading, ...args], {
        env: { ...this.#env, ...env },
      });
      const stdout: Buffer[] = [];
      const stderr: Buffer[] = [];
      child.stdout.on("data", (chunk) => stdout.push(chunk));
      child.stderr.on("data", (chunk) => stderr.push(chunk));
      // Git may exit without reading its input, and then its status tells why.
      child.stdin.on("error", () => {}).end(input);
      child.on("error", ({ message }) =>
        reject(new Refusal(`Cannot start git (${message}). Install git 2.38 or later.`)),
      );
      child.on("close", (exitCode) =>
        resolve({ exitCode, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString().trim() }),
      );
    });
  }

  async bytes(args: readonly string[], options?: GitOptions): Promise<Buffer> {
    const { exitCode, stdout, stderr } = await this.attempt(args, options);
    if (exitCode !== 0) throw new Error(`git ${args[0]} failed: ${stderr}`);
    return stdout;
  }

  async text(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().trimEnd();
  }

  /** For commands given `-z`. */
  async fields(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return splitFields(await this.bytes(args, options));
  }
}

export const splitFields = (output: Buffer) => output.toString().split("\0").slice(0, -1);

export const joinFields = (fields: readonly string[]) => fields.map((field) => `${field}\0`).join("");
