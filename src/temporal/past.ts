import { forgetFailures, noteTested } from "../runtime/effects/tests.ts";
import type { Host } from "../runtime/host/types.ts";
import { History } from "../runtime/record/history.ts";
import type { Courier } from "./courier.ts";
import { readLedger } from "./ledger.ts";
import type { Whereabouts } from "./types.ts";

/** What a local host remembers of its run. A worker works it out from the entries, and only ever adds to it. */
export class Past extends History {
  readonly tested: Host["tested"] = new Map();

  async catchUp(courier: Courier, { ledger, unrecorded }: Whereabouts): Promise<void> {
    const recorded = await readLedger(courier, ledger, this.entries.length);
    const latest = [...recorded, ...unrecorded];
    // Another activity may have added some of them meanwhile.
    const missing = ledger.length + unrecorded.length - this.entries.length;
    for (const entry of missing > 0 ? latest.slice(-missing) : []) {
      const exchange = this.add(entry);
      if (exchange) noteTested(this.tested, exchange);
      if (entry.event.type === "run-resumed") forgetFailures(this.tested);
    }
  }
}
