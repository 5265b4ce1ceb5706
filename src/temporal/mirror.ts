import type { Entry, Journal } from "../journal/types.ts";
import { launchIn } from "../runtime/record/launch.ts";
import type { Roles } from "../stages/types/index.ts";
import { readWithoutLimit } from "../workspace/git/objects.ts";
import { keepTrees } from "../workspace/git/refs.ts";
import { Courier, type Link } from "./courier.ts";
import { findLedger, readLedger } from "./ledger.ts";
import type { Service, Standing } from "./service.ts";
import type { Ledger } from "./types.ts";

const treesIn = ({ event }: Entry<Roles>): string[] =>
  event.type === "run-started"
    ? [event.work.base]
    : event.type === "result-arrived" && event.result.type === "written"
      ? [event.result.tree]
      : [];

/** Copies a run from its ledger into a journal, after which every command reads it as it would a local run. */
export class Mirror {
  readonly entries: Entry<Roles>[] = [];
  readonly run: string;
  readonly service: Service;
  readonly courier: Courier;
  readonly #journal: Journal;
  readonly #journaled = new Set<string>();

  constructor(run: string, journal: Journal, service: Service, link: Link) {
    this.run = run;
    this.service = service;
    this.courier = new Courier(link, run);
    this.#journal = journal;
  }

  /** Copies what is new. A run that nobody knows has no ledger. */
  async refresh(): Promise<{ readonly ledger: Ledger | undefined } & Pick<Standing, "isOpen" | "trouble">> {
    const standing = await this.service.look(this.run);
    const ledger = standing?.ledger ?? (await findLedger(this.courier));
    if (ledger) await this.catchUp(ledger);
    return { ledger, isOpen: standing?.isOpen ?? false, trouble: standing?.trouble };
  }

  async catchUp(ledger: Ledger): Promise<void> {
    await this.#readJournal();
    while (this.entries.length < ledger.length) {
      // Another command may be copying the same entries.
      const failure = await this.#copy(ledger).catch((error) => error);
      if ((await this.#readJournal()) === 0) throw failure;
    }
  }

  /** Resolves to how many entries were new. */
  async #readJournal(): Promise<number> {
    const fresh = (await this.#journal.read(this.run, this.entries.length)) as Entry<Roles>[];
    for (const entry of fresh) {
      this.entries.push(entry);
      for (const id of entry.objects) this.#journaled.add(id);
    }
    return fresh.length;
  }

  async #copy(ledger: Ledger): Promise<void> {
    const [run, position, { git }] = [this.run, this.entries.length, this.courier.link];
    const needed = new Set<string>();
    const isFirstNeeded = (id: string) => !this.#journaled.has(id) && !needed.has(id) && needed.add(id);
    const entries = (await readLedger(this.courier, ledger, position)).map(({ event, decisions, objects }) => ({
      // One server has different addresses for different machines, so each journal notes the one that it used.
      event: "launch" in event ? { ...event, launch: { ...launchIn(event), temporal: this.service.place } } : event,
      decisions,
      objects: objects.filter(isFirstNeeded),
    }));
    const ids = [...needed];
    const objects = new Map((await readWithoutLimit(git, ids)).map((object, index) => [ids[index] as string, object]));
    await keepTrees(git, run, entries.flatMap(treesIn));
    await this.#journal.append({ run, position, entries, objects });
  }
}
