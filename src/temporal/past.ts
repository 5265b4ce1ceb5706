import type { Entry } from "../journal/types.ts";
import { lookUp } from "../kernel/table.ts";
import type { Exchange } from "../runtime/history.ts";
import { forgetFailures, noteTested } from "../runtime/tests.ts";
import { Trace } from "../runtime/trace.ts";
import type { Host } from "../runtime/types.ts";
import type { Roles } from "../stages/types.ts";
import type { Courier } from "./courier.ts";
import { readLedger } from "./ledger.ts";
import type { Whereabouts } from "./types.ts";

/** What a local host remembers of its run. A worker works it out from the entries, and only ever adds to it. */
export class Past {
  readonly exchanges: Exchange[] = [];
  readonly tested: Host["tested"] = new Map();
  readonly #trace = new Trace();

  get entries(): readonly Entry<Roles>[] {
    return this.#trace.entries;
  }

  isDone = (step: string) => lookUp(this.#trace.state.steps, step)?.phase === "done";

  async catchUp(courier: Courier, { ledger, unrecorded }: Whereabouts): Promise<void> {
    const recorded = await readLedger(courier, ledger, this.entries.length);
    const latest = [...recorded, ...unrecorded];
    // Another activity may have added some of them meanwhile.
    const missing = ledger.length + unrecorded.length - this.entries.length;
    for (const entry of missing > 0 ? latest.slice(-missing) : []) this.#add(entry);
  }

  #add(entry: Entry<Roles>): void {
    const { event } = entry;
    this.#trace.extend([entry]);
    if (event.type === "run-resumed") forgetFailures(this.tested);
    if (event.type !== "result-arrived") return;
    const errand = this.#trace.errands.get(event.key);
    if (!errand) return;
    const exchange = { ...errand, result: event.result, usage: event.usage };
    this.exchanges.push(exchange);
    noteTested(this.tested, exchange);
  }
}
