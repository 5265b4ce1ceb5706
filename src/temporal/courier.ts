import { setTimeout } from "node:timers/promises";
import { type GitObject, type HashName, ObjectStore } from "../objects/store.ts";
import { writeTree } from "../objects/tree.ts";
import { redact, separateCredentials } from "../process/credentials.ts";
import { MODE } from "../review/paths.ts";
import { type Git, withSettings } from "../workspace/git/git.ts";
import { readWithoutLimit, storeObjects } from "../workspace/git/objects.ts";
import { refOf } from "../workspace/git/refs.ts";
import { OWN_IDENTITY } from "../workspace/git/repository.ts";
import type { Shipment } from "./types.ts";

/** The remote of those who have named none: their own repository. */
export const OWN_REPOSITORY = ".";

const TRANSFER = { timeoutMs: 30 * 60_000, env: { GIT_TERMINAL_PROMPT: "0" } };
const RETRY_DELAYS_MS = [200, 1000, 4000];
const MAX_TIPS = 16;
const MAX_BRANCHES = 1000;

/** A repository, and the remote through which it shares runs. */
export interface Link {
  readonly git: Git;
  readonly hash: HashName;
  readonly remote: string;
}

export interface Contents {
  /** JSON, or bytes, by file name. */
  readonly files: Readonly<Record<string, object>>;
  /** Only the blobs are taken. A tree is a part of one that travels in a parent. */
  readonly objects?: ReadonlyMap<string, GitObject>;
  readonly parents: readonly string[];
}

/**
 * Sends and fetches one run's commits. It makes no ref but those under `refs/planbound/RUN/` on the remote, so any
 * number of processes can use one clone.
 */
export class Courier {
  readonly link: Link;
  readonly #refs: string;
  /** The commits that this repository is known to hold, with all that they lead to. */
  readonly #held = new Set<string>();

  constructor(link: Link, run: string) {
    this.link = link;
    this.#refs = refOf(run, "");
  }

  /** Git tells what the other side lacks by comparing a commit's tree with its parents', so a tree travels as a commit. */
  commit(tree: string, parents: readonly string[], message = "Files"): Promise<string> {
    const args = ["commit-tree", "--no-gpg-sign", "-m", message, ...[...new Set(parents)].flatMap((id) => ["-p", id])];
    return this.link.git.text([...args, tree], { env: OWN_IDENTITY });
  }

  async pack(message: string, { files, objects = new Map(), parents }: Contents): Promise<string> {
    const { git, hash } = this.link;
    const store = new ObjectStore(hash, async () => []);
    const put = (content: object) =>
      store.put(content instanceof Uint8Array ? content : Buffer.from(JSON.stringify(content)));
    const entries = [
      ...Object.entries(files).map(([path, content]) => [path, put(content)]),
      ...[...objects].flatMap(([id, { type, bytes }]) => (type === "blob" ? [[id, put(bytes)]] : [])),
    ] as [path: string, id: string][];
    const changes = entries.map(([path, id]) => ({ path, after: { mode: MODE.file, id } }));
    const tree = await writeTree(store, null, changes);
    await storeObjects(git, [...store.touched.values()], hash);
    return this.commit(tree, parents, message);
  }

  /** Fetches the commit if need be. */
  async readFile(commit: string, name: string): Promise<Buffer> {
    await this.receive([commit]);
    const [file] = await readWithoutLimit(this.link.git, [`${commit}:${name}`]);
    return file?.bytes as Buffer;
  }

  /** `spent` names the refs whose commits these lead to, and which are deleted. */
  async send(shipments: readonly Shipment[], spent: readonly string[] = []): Promise<void> {
    const ref = (name: string) => this.#refs + name;
    if (this.link.remote === OWN_REPOSITORY) {
      // A push would fire the repository's hooks, as their receiver.
      const updates = shipments.map(({ commit, name }) => `update ${ref(name)} ${commit}\n`);
      const input = [...updates, ...spent.map((name) => `delete ${ref(name)}\n`)].join("");
      await this.link.git.bytes(["update-ref", "--stdin"], { input });
    } else {
      const refspecs = shipments.map(({ commit, name }) => `+${commit}:${ref(name)}`);
      const options = ["--quiet", "--no-follow-tags", "--no-signed", "--no-verify", "--recurse-submodules=no"];
      await this.#transfer(["push", ...options], [...refspecs, ...spent.map((name) => `:${ref(name)}`)]);
    }
    for (const { commit } of shipments) this.#held.add(commit);
  }

  async receive(commits: readonly string[]): Promise<void> {
    const wanted = commits.filter((commit) => !this.#held.has(commit));
    if (wanted.length === 0) return;
    // No ref names what was fetched before, so git has to be told of it.
    const tips = [...this.#held].slice(-MAX_TIPS).map((commit) => `--negotiation-tip=${commit}`);
    const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];
    await this.#transfer(["fetch", ...options, ...tips], wanted);
    for (const commit of wanted) this.#held.add(commit);
  }

  /** The run's refs on the remote whose names match a glob. */
  async find(pattern: string): Promise<Shipment[]> {
    return (await this.#list([], [this.#refs + pattern])).map(([commit, ref]) => ({
      commit,
      name: ref.slice(this.#refs.length),
    }));
  }

  /** The newest commit of this branch that the remote has, if any. No later one is ever sent there. */
  async sharedCommits(): Promise<string[]> {
    const { git } = this.link;
    const heads = (await this.#list(["--heads"], [])).map(([commit]) => `${commit}\n`);
    const known = await git.text(["cat-file", "--batch-check=%(objectname)"], { input: heads.join("") });
    const tips = known.split("\n").filter((line) => /^[\da-f]+$/.test(line));
    const { exitCode, stdout } = await git.attempt(["merge-base", "HEAD", ...tips.slice(0, MAX_BRANCHES)]);
    return exitCode === 0 ? [stdout.toString().trim()] : [];
  }

  async #list(options: readonly string[], patterns: readonly string[]) {
    const rows = (await this.#transfer(["ls-remote", ...options], patterns)).split("\n").filter(Boolean);
    return rows.map((row) => row.split("\t") as [commit: string, ref: string]);
  }

  async #transfer(command: readonly string[], operands: readonly string[]): Promise<string> {
    const { git, remote } = this.link;
    const args = [...withSettings(...settingsFor(remote)), ...command, "--", remote, ...operands];
    for (let tries = 0; ; tries++) {
      const { exitCode, stdout, stderr } = await git.attempt(args, TRANSFER);
      if (exitCode === 0) return stdout.toString();
      if (tries === RETRY_DELAYS_MS.length) throw new Error(describeFailure(String(command[0]), remote, stderr));
      await setTimeout(RETRY_DELAYS_MS[tries]);
    }
  }
}

/** Only version 2 of the protocol hands out a commit by its id. The others undo what was set for the user's own pushes. */
function settingsFor(remote: string): string[] {
  const particular =
    remote === OWN_REPOSITORY
      ? ["protocol.file.allow=always"]
      : /^\w[\w.-]*$/.test(remote)
        ? [`remote.${remote}.mirror=false`]
        : [];
  return ["protocol.version=2", "push.pushOption=", ...particular];
}

/** A remote's address may hold a password. */
export const withoutUser = (text: string) => text.replace(/(?<=:\/\/)[^/@\s]*@/g, "");

function describeFailure(command: string, remote: string, stderr: string): string {
  const hint =
    command === "fetch" ? " Users and workers must all name the same remote, or else share a repository." : "";
  const text = `git ${command} failed on the remote "${remote}": ${stderr || "it took too long"}.${hint}`;
  return redact(withoutUser(text), separateCredentials(process.env).conceal);
}
