import { type ChildProcess, fork } from "node:child_process";
import { ownProgram } from "../installation.ts";
import type { Link } from "./courier.ts";
import type { Errand } from "./engagement.ts";
import type { Premises } from "./station.ts";
import type { Performed } from "./types.ts";

export interface Order extends Errand, Omit<Link, "git"> {
  readonly id: number;
}

export type Reply = { readonly id: number } & ({ readonly performed: Performed } | { readonly error: string });

const ENDED: Performed = {
  result: { type: "errored", message: "The flow's own code ended its process. The worker's log may say why." },
  objects: [],
};

/**
 * A process for one run's flows. Their code is the user's: it may block, exit, read from its folder, and fill Node's
 * cache of modules, and none of that may touch a worker's other runs.
 */
export class Annex {
  readonly #child: ChildProcess;
  readonly #link: Omit<Link, "git">;
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #orders = 0;

  constructor({ repository, env }: Premises, { hash, remote }: Link) {
    this.#link = { hash, remote };
    // It has a process group of its own, so that a Ctrl-C at the worker's terminal lets it finish.
    const terms = { cwd: repository.root, env, detached: true, execArgv: [] };
    this.#child = fork(ownProgram("temporal/annex-main.js"), { ...terms, stdio: ["ignore", 2, 2, "ipc"] });
    this.#child.on("message", (reply: Reply) => this.#waiting.get(reply.id)?.(reply));
    this.#child.on("error", ({ message }) => this.#answerAll({ error: message }));
    this.#child.on("exit", (_, signal) =>
      this.#answerAll(signal ? { error: `The flow's process was ended by ${signal}.` } : { performed: ENDED }),
    );
  }

  get isOpen(): boolean {
    return this.#child.connected && !this.#child.killed;
  }

  close = () => void this.#child.kill("SIGKILL");

  async perform(errand: Errand, signal: AbortSignal): Promise<Performed> {
    const id = ++this.#orders;
    signal.addEventListener("abort", this.close);
    const reply = await new Promise<Reply>((resolve) => {
      this.#waiting.set(id, resolve);
      this.#child.send({ ...errand, ...this.#link, id } satisfies Order);
    });
    this.#waiting.delete(id);
    signal.removeEventListener("abort", this.close);
    if ("error" in reply) throw new Error(reply.error);
    return reply.performed;
  }

  #answerAll(outcome: { performed: Performed } | { error: string }): void {
    for (const [id, resolve] of this.#waiting) resolve({ id, ...outcome });
  }
}
