import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Effect } from "../kernel/types.ts";
import { perform } from "../runtime/effects/perform.ts";
import type { Host } from "../runtime/host/types.ts";
import type { Exchange } from "../runtime/record/history.ts";
import { rootTermsOf } from "../runtime/record/launch.ts";
import { loadWorkflow } from "../runtime/workflows/catalog.ts";
import type { FlowRunner } from "../runtime/workflows/flows.ts";
import { flowsOf } from "../runtime/workflows/programme.ts";
import type { Result, Roles } from "../stages/types/index.ts";
import type { FlowTerms } from "../stages/types/terms.ts";
import { readProjectFile } from "../workspace/project.ts";
import type { Session } from "../workspace/types.ts";
import type { Past } from "./past.ts";
import type { Station } from "./station.ts";

type Files = Pick<Session, "root" | "readFile">;

/** One running of the bodies. `answers` are its own, by key, until they show among the exchanges that it has `heard`. */
interface Sitting {
  readonly flows: FlowRunner;
  readonly answers: Map<string, Result>;
  heard: number;
}

/**
 * A run's flows on one worker, in a checkout of the kit that becomes this process's folder. Other workers take the same
 * flows further meanwhile, so before each of its turns the bodies here are given the results that they missed.
 */
export class Desk {
  readonly #past: Past;
  readonly #files: Files;
  readonly #load: () => Promise<FlowRunner>;
  #sitting: Sitting | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  static open(station: Station, run: string, past: Past): Promise<Desk> {
    const { launch, snapshot: tree, commands } = station.kit;
    const { signal } = new AbortController();
    const job = { tree, setup: null, onlyReads: false, timeoutMs: commands.timeoutMs, collect: [] };
    return new Promise((resolve, reject) => {
      const lending = station.seat(signal, (seated) =>
        (seated.session.lend as NonNullable<Session["lend"]>)(job, signal, (root) => {
          process.chdir(root);
          const files = { root, readFile: (path: string) => readProjectFile(root, path) };
          const shelf = { ...seated.shelf, ...files };
          const { scope } = rootTermsOf(past.entries) as FlowTerms;
          async function load() {
            const workflow = await loadWorkflow(join(root, String(launch.workflow?.file)), shelf);
            return (await flowsOf(workflow, scope, { ...seated, shelf }, launch.lineage ?? run)) as FlowRunner;
          }
          // The checkout stays lent for as long as the process lives.
          return new Promise(() => resolve(new Desk(past, files, load)));
        }),
      );
      lending.catch(reject);
    });
  }

  private constructor(past: Past, files: Files, load: () => Promise<FlowRunner>) {
    this.#past = past;
    this.#files = files;
    this.#load = load;
  }

  /** The bodies take one turn at a time. */
  perform(effect: Effect<Roles>, host: Host): ReturnType<typeof perform> {
    const turn = this.#turn.then(() => this.#takeTurn(effect, host));
    this.#turn = turn.catch(() => {
      this.#sitting = undefined;
    });
    return turn;
  }

  async #takeTurn(effect: Effect<Roles>, given: Host): ReturnType<typeof perform> {
    const { exchanges, isDone } = this.#past;
    if (!this.#sitting || !isSound(this.#sitting, effect, exchanges))
      this.#sitting = { flows: await this.#load(), answers: new Map(), heard: 0 };
    const { flows, answers, heard } = this.#sitting;
    const host = { ...given, flows, session: { ...given.session, ...this.#files } };
    const missed = exchanges.slice(heard).filter(({ key }) => !answers.delete(key));
    this.#sitting.heard = exchanges.length;
    await flows.catchUp(missed, isDone, { ...host, objects: host.objects.fork() });
    const outcome = await perform(effect, host);
    // As it will come back from Temporal.
    answers.set(effect.key, JSON.parse(JSON.stringify(outcome.result)));
    return outcome;
  }
}

/** A body cannot go back, so it is of no use once an answer of its own was lost, and is asked for again or replaced. */
function isSound({ answers, heard }: Sitting, { key }: Effect<Roles>, exchanges: readonly Exchange[]): boolean {
  const agrees = ({ key, result }: Exchange) => isDeepStrictEqual(answers.get(key) ?? result, result);
  return !answers.has(key) && exchanges.slice(heard).every(agrees);
}
