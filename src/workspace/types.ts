import type { Fetch, GitObject } from "../objects/store.ts";
import type { FileChange } from "../review/types.ts";

export interface CommandResult {
  /** Null when the command ran out of time. */
  readonly exitCode: number | null;
  /** Both streams, in the order written. */
  readonly output: string;
}

/** A shell command to run on a clean checkout of a tree, after the project's setup. */
export interface Job {
  readonly tree: string;
  readonly command: string;
  readonly setup: string | null;
  readonly timeoutMs: number;
  /** Whether the sandbox lets the command reach the network. The setup always may. */
  readonly network: boolean;
  /** Files to bring back if they exist afterwards, and git does not ignore them. All else that the command leaves behind is discarded. */
  readonly collect: readonly string[];
}

export interface Streams extends Pick<CommandResult, "exitCode"> {
  readonly stdout: string;
  readonly stderr: string;
}

/** A workflow's own command. It never has the network in a sandbox. */
export interface StepJob extends Pick<Job, "tree" | "command" | "setup" | "timeoutMs"> {
  readonly setupTimeoutMs: number;
  readonly variables: Readonly<Record<string, string>>;
  /** Whether anyone wants to know what it changed. */
  readonly isKept: boolean;
}

export interface Confinement {
  readonly env: NodeJS.ProcessEnv;
  readonly sandbox: boolean;
  /** Globs of the user's ignored files to copy into each checkout. */
  readonly copy?: readonly string[] | undefined;
}

/** What an agent left in a checkout. The objects of its changes can be read from the session. */
export interface Traces {
  readonly changes: readonly FileChange[];
  /** New files and folders that git ignores. */
  readonly ignored: readonly string[];
}

/** One run's use of a workspace. Nothing in it changes the user's files. */
export interface Session {
  /** Where the user's own files are, from which the paths in their configuration lead. */
  readonly root: string;
  /** The tree of the user's files as they are now, uncommitted work included. */
  readonly base: string;
  readonly lockfiles: readonly string[];
  /** The configuration files in the root, by name. */
  readonly configs: ReadonlyMap<string, Uint8Array>;
  /** The text of the ".env" files in the root, ignored ones included. It is read only to know what to mask. */
  readonly environmentFiles: readonly string[];
  /** The test command that the project's own files suggest. */
  readonly detectedTest: string | null;
  /** What the user should know about how this workspace is seen. */
  readonly warnings: readonly string[];
  readonly read: Fetch;
  /** Stores the new objects of a tree, and keeps that tree for the run. `paths` are those that were written. */
  keep(run: string, tree: string, objects: ReadonlyMap<string, GitObject>, paths: readonly string[]): Promise<void>;
  /**
   * Sets the environment of all commands to come, and their sandbox. It rejects if that is wanted and does not work.
   * Resolves to the paths of the files that each checkout will get a copy of.
   */
  confine(terms: Confinement): Promise<readonly string[]>;
  /** Readies a checkout ahead of its first job. Resolves to the setup's result if that failed. */
  prepare(job: Pick<Job, "tree" | "setup" | "timeoutMs">, signal: AbortSignal): Promise<CommandResult | null>;
  run(job: Job, signal: AbortSignal): Promise<CommandResult & { readonly files: ReadonlyMap<string, Uint8Array> }>;
  /** Runs a step's command, and finds what it changed, with the new files that git ignores apart. */
  execute(job: StepJob, signal: AbortSignal): Promise<Streams & Record<"changes" | "ignored", readonly FileChange[]>>;
  /** How the base differs from the last commit. */
  uncommitted(): Promise<readonly FileChange[]>;
  /** The bytes of one of the user's files, by its path from the root. Null if there is none. */
  readFile(path: string): Uint8Array | null;
  /** Gives `work` a clean checkout on disk, and finds what it changed there. Only a workspace on disk can. */
  readonly lend?: <T>(
    /** The files to `collect`, and those in folders that end in "/", count as changes even if git ignores them. */
    job: Pick<Job, "tree" | "setup" | "timeoutMs" | "collect"> & { readonly onlyReads: boolean },
    signal: AbortSignal,
    work: (dir: string) => Promise<T>,
  ) => Promise<{ readonly value: T } & Traces>;
  close(): Promise<void>;
}

export interface Workspace {
  open(): Promise<Session>;
}
