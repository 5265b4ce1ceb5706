import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Entry } from "../journal/types.ts";
import type { Effect } from "../kernel/types.ts";
import type { Exchange } from "../runtime/history.ts";
import { perform } from "../runtime/perform.ts";
import { rootTermsOf } from "../runtime/summary.ts";
import type { Host } from "../runtime/types.ts";
import { loadWorkflow } from "../runtime/workflows/catalog.ts";
import type { FlowRunner } from "../runtime/workflows/flows.ts";
import { flowsOf } from "../runtime/workflows/programme.ts";
import type { FlowTerms } from "../stages/terms.ts";
import type { Result, Roles } from "../stages/types.ts";
import { readProjectFile } from "../workspace/project.ts";
import type { Session } from "../workspace/types.ts";
import type { Past } from "./past.ts";
import type { Station } from "./station.ts";

/**
 * A run's flows on one worker, loaded from a checkout of the kit. Other workers take the same flows further meanwhile, so
 * before each of its turns the bodies here are given the results that they missed.
 */
export class Desk {
  readonly close: () => void;
  readonly #flows: FlowRunner;
  readonly #files: Pick<Session, "root" | "readFile">;
  /** What this desk answered, by key, until that shows in the run's past. */
  readonly #answers = new Map<string, Result>();
  #heard = 0;

  static open(station: Station, run: string, entries: readonly Entry[]): Promise<Desk> {
    const { launch, snapshot: tree, commands } = station.kit;
    const { signal } = new AbortController();
    return new Promise((resolve, reject) => {
      const job = { tree, setup: null, timeoutMs: commands.timeoutMs, collect: [] };
      station
        .seat(signal, (seated) =>
          (seated.session.lend as NonNullable<Session["lend"]>)(job, signal, async (root) => {
            const files = { root, readFile: (path: string) => readProjectFile(root, path) };
            const shelf = { ...seated.shelf, ...files };
            const workflow = await loadWorkflow(join(root, String(launch.workflow?.file)), shelf);
            const { scope } = rootTermsOf(entries) as FlowTerms;
            const flows = (await flowsOf(workflow, scope, { ...seated, shelf }, launch.lineage ?? run)) as FlowRunner;
            // The checkout stays lent until the desk is closed.
            await new Promise<void>((close) => resolve(new Desk(flows, files, close)));
          }),
        )
        .catch(reject);
    });
  }

  private constructor(flows: FlowRunner, files: Pick<Session, "root" | "readFile">, close: () => void) {
    this.#flows = flows;
    this.#files = files;
    this.close = close;
  }

  /** A body cannot go back, so it is of no use once an answer of its own was lost, and is asked for again or replaced. */
  isSound({ key }: Effect<Roles>, { exchanges }: Past): boolean {
    const agrees = ({ key, result }: Exchange) => isDeepStrictEqual(this.#answers.get(key) ?? result, result);
    return !this.#answers.has(key) && exchanges.slice(this.#heard).every(agrees);
  }

  async perform(effect: Effect<Roles>, past: Past, given: Host): ReturnType<typeof perform> {
    const host = { ...given, flows: this.#flows, session: { ...given.session, ...this.#files } };
    const missed = past.exchanges.slice(this.#heard).filter(({ key }) => !this.#answers.delete(key));
    this.#heard = past.exchanges.length;
    await this.#flows.catchUp(missed, (step) => past.isDone(step), { ...host, objects: host.objects.fork() });
    const outcome = await perform(effect, host);
    // As it will come back from Temporal.
    this.#answers.set(effect.key, JSON.parse(JSON.stringify(outcome.result)));
    return outcome;
  }
}
