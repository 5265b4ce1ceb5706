import { spawn } from "node:child_process";
import { outsideGit } from "../../process/environment.ts";
import { Refusal } from "../../refusal.ts";

/** Arguments that override the user's settings for one command. */
export const withSettings = (...settings: string[]) => settings.flatMap((setting) => ["-c", setting]);

/** Even plumbing commands fire hooks and follow settings that were meant for the user's own work. */
const NEUTRAL_SETTINGS = withSettings(
  "core.hooksPath=/dev/null",
  "core.splitIndex=false",
  "core.safecrlf=false",
  "core.quotePath=false",
  "core.useReplaceRefs=false",
  "submodule.recurse=false",
  "i18n.commitEncoding=UTF-8",
  // All refs of a reftable share one lock, for which git waits only a tenth of a second.
  "reftable.lockTimeout=30000",
  // Each of these, set otherwise, lets git overlook a file or an edit.
  "core.sparseCheckout=false",
  "index.sparse=false",
  "core.fsmonitor=false",
  "core.ignoreStat=false",
  "core.trustctime=true",
  "core.checkStat=default",
);

/** Messages are matched in English. Without optional locks, looking into a submodule leaves its index unwritten. */
const NEUTRAL_ENVIRONMENT = { LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0" };

export interface GitOptions {
  readonly input?: string | Uint8Array;
  readonly env?: NodeJS.ProcessEnv;
  /** Git is ended once it has written more than this, and its exit status is then null. */
  readonly maxBytes?: number;
  /** It is ended after this long, likewise. */
  readonly timeoutMs?: number;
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
    this.#env = { ...outsideGit(process.env), ...NEUTRAL_ENVIRONMENT, ...env };
  }

  /** For commands whose exit status is an answer. */
  attempt(args: readonly string[], { input, env, maxBytes = Infinity, timeoutMs }: GitOptions = {}): Promise<GitExit> {
    return new Promise((resolve, reject) => {
      const child = spawn("git", ["-C", this.#cwd, ...NEUTRAL_SETTINGS, ...this.#leading, ...args], {
        env: { ...this.#env, ...env },
        timeout: timeoutMs,
      });
      const stdout: Buffer[] = [];
      const stderr: Buffer[] = [];
      let room = maxBytes;
      child.stdout.on("data", (chunk) => {
        stdout.push(chunk);
        room -= chunk.length;
        if (room < 0) child.kill("SIGKILL");
      });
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

  async succeeds(args: readonly string[]): Promise<boolean> {
    return (await this.attempt(args)).exitCode === 0;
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

export const splitFields = (output: Buffer, encoding: BufferEncoding = "utf8") =>
  output.toString(encoding).split("\0").slice(0, -1);

export const joinFields = (fields: readonly string[]) => fields.map((field) => `${field}\0`).join("");
